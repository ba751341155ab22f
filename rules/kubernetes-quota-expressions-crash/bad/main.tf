resource "kubernetes_resource_quota" "team" {
  metadata {
    name = "example"
  }
  spec {
    scope_selector {
      match_expression {
        scope_name = "PriorityClass"
        operator   = "In"
        values     = ["high"]
      }
      match_expression {
        scope_name = "PriorityClass"
        operator   = "NotIn"
        values     = ["low"]
      }
    }
  }
}
