variable "token" {
  type      = string
  default   = "example"
  sensitive = true
}

variable "anonymous" {
  type    = bool
  default = false
}

resource "null_resource" "this" {
  triggers = { token = var.anonymous ? "none" : var.token }
}
