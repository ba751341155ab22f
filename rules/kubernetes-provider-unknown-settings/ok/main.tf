resource "random_pet" "cluster" {}

provider "kubernetes" {
  host = "https://cluster.example.com"
}

resource "kubernetes_namespace" "app" {
  metadata {
    name = "app"
  }
}
