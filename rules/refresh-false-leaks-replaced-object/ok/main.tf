resource "null_resource" "server" {
  triggers = { image = "old" }

  lifecycle {
    create_before_destroy = true
  }
}
