output "login" {
  value = { user = "app" }
}

output "password" {
  value = sensitive("example")
}
