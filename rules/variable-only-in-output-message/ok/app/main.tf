variable "enabled" {}

variable "name" {}

output "ready" {
  value = var.enabled

  precondition {
    condition     = var.enabled && var.name != ""
    error_message = "The app ${var.name} is not enabled."
  }
}
