variable "image" {}

resource "null_resource" "image" {
  triggers = { name = var.image }
}

resource "null_resource" "disk" {
  count = 3
}

resource "null_resource" "server" {
  count = 20

  lifecycle {
    replace_triggered_by = [null_resource.image]
  }
}
