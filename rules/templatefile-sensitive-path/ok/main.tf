variable "customer" {
  default   = "acme"
  sensitive = true
}

output "motd" {
  value     = templatefile("${path.module}/acme.tftpl", { name = var.customer })
  sensitive = true
}
