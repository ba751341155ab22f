resource "null_resource" "a" {
  for_each = try({ made = timestamp() }, {})
}
