resource "kubernetes_secret" "app" {
  metadata {
    name = "example"
  }
}
