variable "region" {
  default = "eu-west-1"
}

provider "aws" {
  region = "eu-west-1"
}

resource "aws_vpc" "this" {}
