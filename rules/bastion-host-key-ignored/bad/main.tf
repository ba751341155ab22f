resource "null_resource" "a" {
  provisioner "remote-exec" {
    inline = ["true"]

    connection {
      host = "127.0.0.1"

      bastion_host     = "127.0.0.1"
      bastion_host_key = "ssh-ed25519 AAAA"
    }
  }
}
