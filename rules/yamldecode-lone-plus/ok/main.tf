output "settings" {
  value = yamldecode(file("${path.module}/settings.yaml"))
}
