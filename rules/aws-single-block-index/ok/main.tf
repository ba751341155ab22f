resource "aws_verifiedpermissions_schema" "shop" {
  policy_store_id = "example"

  definition {
    value = "{}"
  }
}

resource "aws_bedrock_model_invocation_logging_configuration" "main" {
  logging_config {
    embedding_data_delivery_enabled = true
    image_data_delivery_enabled     = true
    text_data_delivery_enabled      = true
    video_data_delivery_enabled     = true

    s3_config {
      bucket_name = "example"
    }
  }
}

data "aws_opensearchserverless_security_config" "staff" {
  id = "saml/123456789012/staff"
}

output "schema" {
  value = aws_verifiedpermissions_schema.shop.definition[0].value
}

output "bucket" {
  value = aws_bedrock_model_invocation_logging_configuration.main.logging_config[0].s3_config[0].bucket_name
}

output "timeout" {
  value = data.aws_opensearchserverless_security_config.staff.saml_options[0].session_timeout
}
