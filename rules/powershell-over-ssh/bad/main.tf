resource "null_resource" "this" {
  connection {
    host            = "host.example.com"
    target_platform = "windows"
  }

  provisioner "remote-exec" {
    inline = ["hostname"]
  }
}
