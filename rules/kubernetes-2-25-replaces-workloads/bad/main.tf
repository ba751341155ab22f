resource "kubernetes_daemon_set_v1" "agent" {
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

resource "kubernetes_stateful_set_v1" "database" {
  metadata {
    name = "example"
  }
  wait_for_rollout = false
  spec {
    service_name = "example"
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

resource "kubernetes_cron_job_v1" "report" {
  metadata {
    name = "example"
  }
  spec {
    schedule = "0 1 * * *"
    job_template {
      metadata {}
      spec {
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
  }
}
