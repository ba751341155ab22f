resource "terraform_data" "this" {
  lifecycle {
    destroy = true
  }
}
