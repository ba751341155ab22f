resource "null_resource" "a" {
  provisioner "file" {
    content     = "a"
    destination = "~/a.txt"

    connection {
      host = "127.0.0.1"

      user = "admin"
    }
  }
}
