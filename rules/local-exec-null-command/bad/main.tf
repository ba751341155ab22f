variable "hook" {
  type    = string
  default = null
}

resource "null_resource" "hook" {
  provisioner "local-exec" {
    command = var.hook
  }
}
