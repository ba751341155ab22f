output "encoded" {
  value = jsonencode("\n")
}
