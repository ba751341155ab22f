variable "revision" {
  default = "1"
}

resource "null_resource" "this" {
  triggers = { revision = var.revision }
}
