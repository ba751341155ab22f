provider "aws" {
  endpoints {
    sns = "http://127.0.0.1:4566"
  }
}

resource "aws_sns_topic" "main" {
  name = "example"
}
