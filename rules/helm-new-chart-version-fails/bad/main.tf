resource "helm_release" "app" {
  name  = "example"
  chart = "./chart"
}
