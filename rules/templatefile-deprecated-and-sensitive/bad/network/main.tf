output "location" {
  value = "north"
}

output "zone" {
  value      = "north"
  deprecated = "Use location."
}
