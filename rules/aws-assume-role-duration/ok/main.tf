variable "seconds" {
  default = 1800
}

provider "aws" {
  assume_role {
    role_arn = "arn:aws:iam::123456789012:role/example"
    duration = "3600s"
  }
}

provider "aws" {
  alias = "short"

  assume_role {
    role_arn = "arn:aws:iam::123456789012:role/example"
    duration = var.seconds == null ? null : "${var.seconds}s"
  }
}

resource "aws_sns_topic" "long" {
  name = "long"
}

resource "aws_sns_topic" "short" {
  provider = aws.short
  name     = "short"
}
