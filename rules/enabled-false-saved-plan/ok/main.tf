variable "wanted" {
  type    = bool
  default = true
}

resource "terraform_data" "this" {
  lifecycle {
    enabled = var.wanted
  }
}
