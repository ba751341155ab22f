resource "random_pet" "cluster" {}

provider "kubernetes" {
  host = "https://${random_pet.cluster.id}.example.com"
}

resource "kubernetes_namespace" "app" {
  metadata {
    name = "app"
  }
}
