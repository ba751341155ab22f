variable "token" {
  default   = "t"
  ephemeral = true
}

output "credentials" {
  value     = { token = var.token }
  ephemeral = true
}
