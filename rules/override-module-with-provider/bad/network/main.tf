variable "host" {
  default = "https://cluster.example.com"
}

provider "kubernetes" {
  host = var.host
}

resource "kubernetes_namespace_v1" "this" {
  metadata {
    name = "network"
  }
}
