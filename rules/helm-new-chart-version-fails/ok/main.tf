variable "chart_version" {
  default = "1.0.0"
}

resource "helm_release" "app" {
  name    = "example"
  chart   = "./chart"
  version = var.chart_version
}
