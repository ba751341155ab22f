resource "tls_private_key" "example" {
  algorithm = "ECDSA"
}

resource "tls_cert_request" "server" {
  private_key_pem = tls_private_key.example.private_key_pem
  subject {
    common_name = "example.com"
  }
}
