resource "kubernetes_deployment_v1" "web" {
  metadata {
    name = "example"
  }
  wait_for_rollout = false
  spec {
    selector {
      match_labels = { app = "example" }
    }
    template {
      metadata {
        labels = { app = "example" }
      }
      spec {
        container {
          name  = "app"
          image = "example"
        }
      }
    }
  }
}
