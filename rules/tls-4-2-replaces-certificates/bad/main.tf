resource "tls_private_key" "example" {
  algorithm = "ECDSA"
}

resource "tls_self_signed_cert" "authority" {
  private_key_pem       = tls_private_key.example.private_key_pem
  validity_period_hours = 8760
  is_ca_certificate     = true
  allowed_uses          = ["cert_signing"]
  subject {
    common_name = "example"
  }
}

resource "tls_cert_request" "server" {
  private_key_pem = tls_private_key.example.private_key_pem
  subject {
    common_name = "example.com"
  }
}

resource "tls_locally_signed_cert" "server" {
  cert_request_pem      = tls_cert_request.server.cert_request_pem
  ca_private_key_pem    = tls_private_key.example.private_key_pem
  ca_cert_pem           = tls_self_signed_cert.authority.cert_pem
  validity_period_hours = 8760
  allowed_uses          = ["server_auth"]
}
