variable "owner" {
  type    = string
  default = null
}

resource "null_resource" "this" {
  triggers = { label = format("owner=%v", var.owner) }
}
