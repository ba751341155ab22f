variable "password" {
  type      = string
  sensitive = true

  validation {
    condition     = length(var.password) >= 12
    error_message = "The password is too short."
  }
}
