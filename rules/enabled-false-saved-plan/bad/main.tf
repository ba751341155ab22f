variable "wanted" {
  type    = bool
  default = false
}

resource "terraform_data" "this" {
  lifecycle {
    enabled = var.wanted
  }
}
