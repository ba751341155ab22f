variable "password" {
  default   = "example-secret"
  sensitive = true
}

variable "replicas" {
  default = 1
}

resource "helm_release" "app" {
  name   = "example"
  chart  = "./chart"
  values = [yamlencode({ password = var.password, replicas = var.replicas })]
}
