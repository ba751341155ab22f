resource "null_resource" "a" {
  provisioner "local-exec" {
    when    = destroy
    command = "true"
  }
}
