output "token" {
  value     = "printed in the clear"
  sensitive = true
}
