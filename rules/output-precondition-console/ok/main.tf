variable "port" {
  default = 443

  validation {
    condition     = var.port > 0
    error_message = "The port must be positive."
  }
}

output "port" {
  value = var.port
}
