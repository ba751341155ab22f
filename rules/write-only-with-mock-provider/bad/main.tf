resource "kubernetes_secret_v1" "passwords" {
  data_wo          = { admin = "example" }
  data_wo_revision = 1

  metadata {
    name = "passwords"
  }
}
