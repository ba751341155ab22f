variable "passwords" {
  default   = { admin = "example" }
  ephemeral = true
  sensitive = false
}

resource "kubernetes_secret_v1" "passwords" {
  data_wo          = var.passwords
  data_wo_revision = 1

  metadata {
    name = "passwords"
  }
}
