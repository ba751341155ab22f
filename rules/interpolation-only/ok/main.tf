locals {
  names = { a = "b" }
}

resource "null_resource" "a" {
  triggers = local.names
}
