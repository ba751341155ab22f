variable "token" {
  type      = string
  ephemeral = true
}

output "ready" {
  value = true
}
