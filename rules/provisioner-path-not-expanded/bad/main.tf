resource "null_resource" "a" {
  provisioner "file" {
    content     = "a"
    destination = "~/a.txt"

    connection {
      host        = "127.0.0.1"
      port        = var.port
      user        = "admin"
      private_key = var.private_key
      timeout     = "30s"
    }
  }
}

variable "port" {}
variable "private_key" {}
