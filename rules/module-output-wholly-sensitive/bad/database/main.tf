output "login" {
  value = { user = "app", password = sensitive("example") }
}
