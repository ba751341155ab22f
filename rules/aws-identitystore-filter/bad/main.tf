data "aws_identitystore_group" "ops" {
  identity_store_id = "d-1234567890"

  filter {
    attribute_path  = "DisplayName"
    attribute_value = "ops"
  }
}

data "aws_identitystore_user" "ops" {
  identity_store_id = "d-1234567890"

  filter {
    attribute_path  = "UserName"
    attribute_value = "ops"
  }
}
