variable "enabled" {}

variable "name" {}

output "ready" {
  value = var.enabled

  precondition {
    condition     = var.enabled
    error_message = "The app ${var.name} is not enabled."
  }
}
