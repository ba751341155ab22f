output "port" {
  value      = 443
  deprecated = "Use https_port."
}

output "https_port" {
  value = 443
}
