output "encoded" {
  value = jsonencode("\u000c")
}
