resource "null_resource" "this" {
  connection {
    host = "host.example.com"
  }

  provisioner "remote-exec" {
    inline = ["hostname"]
  }
}
