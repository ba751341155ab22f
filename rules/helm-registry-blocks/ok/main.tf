provider "helm" {
  registries = [
    {
      url      = "oci://charts.example.com"
      username = "example"
      password = "example"
    },
    {
      url      = "oci://mirror.example.com"
      username = "example"
      password = "example"
    },
  ]
}

resource "helm_release" "app" {
  name  = "example"
  chart = "./chart"
}
