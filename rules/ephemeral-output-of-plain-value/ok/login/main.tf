variable "token" {
  default   = "t"
  ephemeral = true
}

output "credentials" {
  value     = var.token
  ephemeral = true
}
