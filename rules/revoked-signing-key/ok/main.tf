output "a" {
  value = "no provider"
}
