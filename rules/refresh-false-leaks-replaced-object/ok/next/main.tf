resource "null_resource" "server" {
  triggers = { image = "new" }

  lifecycle {
    create_before_destroy = true
  }
}
