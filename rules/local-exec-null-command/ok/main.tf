variable "hook" {
  type    = string
  default = null
}

resource "null_resource" "hook" {
  count = var.hook == null ? 0 : 1

  provisioner "local-exec" {
    command = var.hook
  }
}
