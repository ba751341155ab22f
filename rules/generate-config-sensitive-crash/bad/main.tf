provider "kubernetes" {
  host = "https://cluster.example.com"
}

import {
  to = kubernetes_secret_v1.this
  id = "default/example"
}
