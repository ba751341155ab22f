provider "aws" {
  s3_force_path_style = true
}

resource "aws_sns_topic" "main" {
  name = "example"
}
