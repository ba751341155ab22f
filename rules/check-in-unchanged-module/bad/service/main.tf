variable "name" {
  default = "web"
}

resource "terraform_data" "this" {}

check "created" {
  assert {
    condition     = terraform_data.this.id != ""
    error_message = "The service has no id."
  }
}
