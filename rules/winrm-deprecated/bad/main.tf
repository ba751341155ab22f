resource "null_resource" "a" {
  provisioner "remote-exec" {
    inline = ["true"]

    connection {
      host = "127.0.0.1"

      type = "winrm"
    }
  }
}
