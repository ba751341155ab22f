variable "users" {
  type      = map(string)
  default   = { ada = "example" }
  sensitive = true
}

variable "create" {
  default = false
}

resource "null_resource" "user" {
  for_each = var.create ? nonsensitive(var.users) : {}
}
