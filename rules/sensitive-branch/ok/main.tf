variable "tokens" {
  type      = map(string)
  default   = { ada = "example" }
  sensitive = true
}

variable "share" {
  default = false
}

output "shared" {
  value     = var.share ? var.tokens : {}
  sensitive = true
}
