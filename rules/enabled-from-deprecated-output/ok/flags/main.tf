output "wanted" {
  value      = true
  deprecated = "It is always true now."
}
