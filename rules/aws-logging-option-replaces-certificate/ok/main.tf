variable "logging" {
  default = "ENABLED"
}

resource "aws_acm_certificate" "site" {
  domain_name       = "example.com"
  validation_method = "DNS"
  tags              = { logging = var.logging }
  options {
    certificate_transparency_logging_preference = "ENABLED"
  }
}
