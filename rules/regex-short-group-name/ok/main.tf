output "encoded" {
  value = regex("(?P<name>[a-z]+)", "web")
}
