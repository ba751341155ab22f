output "encoded" {
  value = "a"
}
