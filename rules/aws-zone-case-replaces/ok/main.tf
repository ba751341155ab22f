variable "domain" {
  default = "example.com"
}

resource "aws_route53_zone" "main" {
  name = lower(var.domain)
}
