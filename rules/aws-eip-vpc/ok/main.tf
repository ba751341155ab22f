variable "in_vpc" {
  default = true
}

variable "unset" {
  default = null
}

resource "aws_eip" "nat" {
  domain = "vpc"
}

resource "aws_eip" "chosen" {
  domain = var.in_vpc == true ? "vpc" : null
}

resource "aws_eip" "unset" {
  domain = var.unset == true ? "vpc" : null
}
