resource "helm_release" "this" {
  name  = "example"
  chart = "./chart"
}

output "revision" {
  value = try(helm_release.this.metadata[0].revision, null)
}
