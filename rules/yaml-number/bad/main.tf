output "disk_mb" {
  value = yamldecode(file("${path.module}/sizes.yaml")).disk_mb
}
