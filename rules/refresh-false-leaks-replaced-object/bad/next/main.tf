resource "null_resource" "server" {
  triggers = { image = "new" }
}
