variable "seconds" {
  default = 100
}

resource "kubernetes_job_v1" "migration" {
  metadata {
    name = "example"
  }
  wait_for_completion = false
  spec {
    ttl_seconds_after_finished = 100
    parallelism                = var.seconds
    template {
      metadata {
        labels = { app = "example" }
      }
      spec {
        restart_policy = "Never"
        container {
          name  = "app"
          image = "example"
        }
      }
    }
  }
}
