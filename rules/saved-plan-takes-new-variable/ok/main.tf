variable "stage" {
  default = "staging"
}

resource "terraform_data" "deploy" {
  provisioner "local-exec" {
    command = "echo deploying to ${var.stage}"
  }
}
