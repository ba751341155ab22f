resource "terraform_data" "key" {}

resource "terraform_data" "audit" {
  input = issensitive(upper(sensitive("fixed")))
}
