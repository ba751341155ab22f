output "name" {
  value = "network"
}
