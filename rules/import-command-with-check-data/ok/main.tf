resource "terraform_data" "this" {}

data "local_file" "source" {
  filename = "main.tf"
}

check "readable" {
  assert {
    condition     = data.local_file.source.content != ""
    error_message = "The file is empty."
  }
}
