resource "kubernetes_secret_v1" "passwords" {
  data = { admin = "example" }

  metadata {
    name = "passwords"
  }
}
