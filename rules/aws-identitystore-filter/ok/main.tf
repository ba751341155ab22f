data "aws_identitystore_group" "ops" {
  identity_store_id = "d-1234567890"

  alternate_identifier {
    unique_attribute {
      attribute_path  = "DisplayName"
      attribute_value = "ops"
    }
  }
}

data "aws_identitystore_user" "ops" {
  identity_store_id = "d-1234567890"

  alternate_identifier {
    unique_attribute {
      attribute_path  = "UserName"
      attribute_value = "ops"
    }
  }
}
