resource "terraform_data" "name" {
  input = "a"
}

output "first" {
  value = terraform_data.name.output
}
