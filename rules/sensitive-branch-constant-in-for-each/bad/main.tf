variable "users" {
  type      = map(string)
  default   = { ada = "example" }
  sensitive = true
}

locals {
  create = false
}

resource "null_resource" "user" {
  for_each = local.create ? var.users : {}
}
