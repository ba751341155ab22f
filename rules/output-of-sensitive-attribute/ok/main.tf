resource "random_password" "admin" {
  length = 16
}

output "password" {
  value     = random_password.admin.result
  sensitive = true
}
