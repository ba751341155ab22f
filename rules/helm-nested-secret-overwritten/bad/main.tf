variable "password" {
  default   = "example-secret"
  sensitive = true
}

resource "helm_release" "app" {
  name          = "example"
  chart         = "./chart"
  set_sensitive = [{ name = "database.password", value = var.password }]
}
