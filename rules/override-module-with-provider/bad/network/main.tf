variable "region" {
  default = "eu-west-1"
}

provider "aws" {
  region = var.region
}

resource "aws_vpc" "this" {}
