output "name" {
  type  = string
  value = "web"
}
