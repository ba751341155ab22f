variable "in_vpc" {
  default = true
}

variable "unset" {
  default = null
}

resource "aws_eip" "nat" {
  vpc = true
}

resource "aws_eip" "chosen" {
  vpc = var.in_vpc
}

resource "aws_eip" "unset" {
  vpc = var.unset
}
