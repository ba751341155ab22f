terraform {
  backend "pg" {
    schema_name = "app"
  }
}

resource "terraform_data" "b" {}
