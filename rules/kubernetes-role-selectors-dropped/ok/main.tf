resource "kubernetes_cluster_role" "monitoring" {
  metadata {
    name   = "example"
    labels = { example = "true" }
  }
  aggregation_rule {
    cluster_role_selectors {
      match_labels = { metrics = "true" }
    }
  }
}
