provider "kubernetes" {
  host = "https://cluster.example.com"
}

resource "kubernetes_secret_v1" "this" {
  data = { word = "example" }

  metadata {
    name = "example"
  }
}
