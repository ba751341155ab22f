resource "terraform_data" "writer" {
  provisioner "local-exec" {
    command = "echo done > other.txt"
  }
}

resource "terraform_data" "reader" {
  input = fileexists("marker.txt") ? terraform_data.writer.id : terraform_data.writer.id
}
