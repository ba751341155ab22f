provider "aws" {
  shared_credentials_files = ["credentials"]
}

resource "aws_sns_topic" "main" {
  name = "example"
}
