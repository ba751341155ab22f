provider "aws" {
  default_tags {
    tags = { team = "example" }
  }
}

resource "aws_sns_topic" "alerts" {
  name = "example"
  tags = { created = "2024-01-01" }
}
