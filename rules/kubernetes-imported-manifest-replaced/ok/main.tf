resource "kubernetes_manifest" "settings" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "example", namespace = "default" }
    data       = { level = "info" }
  }
}
