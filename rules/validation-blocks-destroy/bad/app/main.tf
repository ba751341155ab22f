variable "zones" {
  type = list(string)
}

variable "zone" {
  default = "north"

  validation {
    condition     = var.zone == var.zones[0]
    error_message = "The zone must be the first subnet's."
  }
}
