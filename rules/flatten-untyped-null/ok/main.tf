resource "null_resource" "this" {
  triggers = { names = jsonencode(flatten([["web"], []])) }
}
