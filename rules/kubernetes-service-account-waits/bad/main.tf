resource "kubernetes_service_account" "app" {
  metadata {
    name = "example"
  }
  timeouts {
    create = "2s"
  }
}
