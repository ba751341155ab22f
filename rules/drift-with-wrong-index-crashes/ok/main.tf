resource "helm_release" "this" {
  name  = "example"
  chart = "./chart"
}

output "revision" {
  value = try(helm_release.this.metadata.revision, null)
}
