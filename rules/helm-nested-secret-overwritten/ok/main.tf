variable "password" {
  default   = "example-secret"
  sensitive = true
}

resource "helm_release" "app" {
  name          = "example"
  chart         = "./chart"
  set_sensitive = [{ name = "password", value = var.password }]
}
