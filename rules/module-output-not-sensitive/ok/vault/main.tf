output "token" {
  value     = sensitive("printed in the clear")
  sensitive = true
}
