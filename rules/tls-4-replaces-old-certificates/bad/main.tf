resource "tls_private_key" "example" {
  algorithm = "ECDSA"
}

resource "tls_self_signed_cert" "authority" {
  # In version 3: key_algorithm = "ECDSA"
  private_key_pem       = tls_private_key.example.private_key_pem
  validity_period_hours = 8760
  is_ca_certificate     = true
  allowed_uses          = ["cert_signing"]
  subject {
    common_name = "example"
  }
}

resource "tls_cert_request" "server" {
  # In version 3: key_algorithm = "ECDSA"
  private_key_pem = tls_private_key.example.private_key_pem
  subject {
    common_name = "example.com"
  }
}
