resource "helm_release" "app" {
  name  = "example"
  chart = "./chart"
}

output "chart" {
  value = helm_release.app.metadata[0].chart
}
