variable "enabled" {}

variable "name" {}

output "ready" {
  value = true

  precondition {
    condition     = var.enabled
    error_message = "The app ${var.name} is not enabled."
  }
}
