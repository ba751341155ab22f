variable "key" {
  default   = "ZXhhbXBsZQ=="
  sensitive = true
}

resource "aws_sesv2_email_identity" "mail" {
  email_identity = "example.com"
  dkim_signing_attributes {
    domain_signing_selector    = "example"
    domain_signing_private_key = var.key
  }
}
