resource "terraform_data" "this" {
  input = contains(["small", null], tostring(null))
}
