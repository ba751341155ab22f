resource "kubernetes_manifest" "this" {
  manifest = { apiVersion = "v1", kind = "Namespace", metadata = { name = "example" } }
}
