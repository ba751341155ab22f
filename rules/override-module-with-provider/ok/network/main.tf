variable "host" {
  default = "https://cluster.example.com"
}

provider "kubernetes" {
  host = "https://cluster.example.com"
}

resource "kubernetes_namespace_v1" "this" {
  metadata {
    name = "network"
  }
}
