resource "null_resource" "a" {
  provisioner "file" {
    content     = "sent through a bastion that has another key"
    destination = "a.txt"

    connection {
      host         = "127.0.0.1"
      port         = "${var.port}"
      user         = "admin"
      private_key  = "${var.private_key}"
      timeout      = "30s"
      bastion_host = "127.0.0.1"

      bastion_host_key = "${var.other_host_key}"
    }
  }
}

variable "port" {}
variable "private_key" {}
variable "other_host_key" {}
