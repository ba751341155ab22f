terraform {
  backend "http" {
    address = "https://state.example.com/app"
    headers = { X-Token = "example" }
  }
}

resource "terraform_data" "this" {}
