variable "stage" {
  default = "first"
}

resource "null_resource" "proxy" {
  triggers = { stage = var.stage }
}

provider "tls" {
  proxy {
    url = "http://proxy.example.com"
  }
}

resource "tls_private_key" "a" {
  count     = var.stage == "first" ? 1 : 0
  algorithm = "ED25519"
}
