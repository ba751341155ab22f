resource "null_resource" "a" {}

resource "null_resource" "b" {
  count = 1
}

output "b" {
  value = null_resource.b[0].id
}
