variable "token" {
  default   = "example"
  sensitive = true
}

locals {
  share = false
}

output "shared" {
  value     = local.share ? var.token : "none"
  sensitive = true
}
