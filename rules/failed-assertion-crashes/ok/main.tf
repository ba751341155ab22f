output "size" {
  value = "large"
}
