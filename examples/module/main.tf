resource "tls_private_key" "ca" {
  algorithm = "ED25519"
}

resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.ca.private_key_pem
  validity_period_hours = 87600
  allowed_uses          = ["cert_signing"]
  is_ca_certificate     = true
  max_path_length       = 0
}

output "private_key" {
  value     = tls_private_key.ca.private_key_pem
  sensitive = true
}

variable "token" {
  type      = string
  default   = null
  ephemeral = true
}
