resource "null_resource" "first" {
  count = 4
}
