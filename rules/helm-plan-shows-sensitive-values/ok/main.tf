variable "password" {
  default   = "example-secret"
  sensitive = true
}

variable "replicas" {
  default = 1
}

resource "helm_release" "app" {
  name          = "example"
  chart         = "./chart"
  values        = [yamlencode({ replicas = var.replicas })]
  set_sensitive = [{ name = "password", value = var.password }]
}
