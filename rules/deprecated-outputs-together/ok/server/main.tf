output "host" {
  value      = "example.com"
  deprecated = "Use url."
}

output "port" {
  value      = 443
  deprecated = "Use url."
}
