output "sizes" {
  value = yamldecode(file("${path.module}/sizes.yaml"))
}
