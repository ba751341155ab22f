variable "size" {
  type     = string
  default  = "small"
  nullable = false

  validation {
    condition     = var.size == "small" || var.size == "large"
    error_message = "The size must be small or large."
  }
}
