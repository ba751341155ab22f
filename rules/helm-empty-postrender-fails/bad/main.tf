variable "renderer" {
  default = ""
}

resource "helm_release" "app" {
  name       = "example"
  chart      = "./chart"
  postrender = { binary_path = var.renderer }
}
