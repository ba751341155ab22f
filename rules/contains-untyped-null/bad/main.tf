resource "terraform_data" "this" {
  input = contains(["small", null], null)
}
