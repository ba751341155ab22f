variable "customer" {
  default   = "acme"
  sensitive = true
}

output "motd" {
  value     = templatefile("${path.module}/${var.customer}.tftpl", { name = var.customer })
  sensitive = true
}
