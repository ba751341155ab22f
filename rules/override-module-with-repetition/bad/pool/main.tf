locals {
  size = 2
}

resource "terraform_data" "node" {
  count = local.size
}

output "size" {
  value = local.size
}
