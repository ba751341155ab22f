output "encoded" {
  value = regex("(?<name>[a-z]+)", "web")
}
