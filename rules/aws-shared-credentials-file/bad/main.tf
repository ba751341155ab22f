provider "aws" {
  shared_credentials_file = "credentials"
}

resource "aws_sns_topic" "main" {
  name = "example"
}
