variable "port" {
  default = 443
}

output "port" {
  value = var.port

  precondition {
    condition     = var.port > 0
    error_message = "The port must be positive."
  }
}
