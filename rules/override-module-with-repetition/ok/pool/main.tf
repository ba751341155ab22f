locals {
  size = 2
}

resource "terraform_data" "node" {
  count = 2
}

output "size" {
  value = local.size
}
