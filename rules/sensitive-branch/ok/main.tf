variable "token" {
  default   = "example"
  sensitive = true
}

variable "share" {
  default = false
}

output "shared" {
  value     = var.share ? var.token : "none"
  sensitive = true
}
