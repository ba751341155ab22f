provider "aws" {
  region                 = "us-east-1"
  skip_get_ec2_platforms = true
}

resource "aws_sns_topic" "main" {
  name = "example"
}
