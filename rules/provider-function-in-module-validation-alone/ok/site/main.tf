terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}

variable "folder" {
  validation {
    condition     = var.folder != ""
    error_message = "The folder must exist."
  }
}
