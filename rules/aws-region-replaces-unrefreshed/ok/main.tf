variable "description" {
  default = "before"
}

resource "aws_security_group" "web" {
  name = "example"
}

resource "aws_vpc_security_group_ingress_rule" "office" {
  security_group_id = aws_security_group.web.id
  ip_protocol       = "-1"
  cidr_ipv4         = "10.0.0.0/8"
  description       = var.description
}
