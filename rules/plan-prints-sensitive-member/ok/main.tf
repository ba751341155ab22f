variable "token" {
  default   = "printed in the clear"
  sensitive = true
}

resource "terraform_data" "client" {
  input = var.token
}
