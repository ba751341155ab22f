output "banner" {
  value = templatefile("${path.module}/banner.tftpl", { now = timestamp() })
}
