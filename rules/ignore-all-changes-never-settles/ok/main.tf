resource "kubernetes_secret_v1" "this" {
  metadata {
    name = "app"
  }

  lifecycle {
    ignore_changes = [type]
  }
}
