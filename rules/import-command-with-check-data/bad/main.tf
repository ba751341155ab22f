resource "terraform_data" "this" {}

check "readable" {
  data "local_file" "source" {
    filename = "main.tf"
  }

  assert {
    condition     = data.local_file.source.content != ""
    error_message = "The file is empty."
  }
}
