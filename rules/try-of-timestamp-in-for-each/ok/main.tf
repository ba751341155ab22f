resource "null_resource" "a" {
  for_each = { made = timestamp() }
}
