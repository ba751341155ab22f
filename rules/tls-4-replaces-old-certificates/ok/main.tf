resource "tls_private_key" "example" {
  algorithm = "ECDSA"
}

resource "tls_cert_request" "server" {
  # In version 3: key_algorithm = "ECDSA"
  private_key_pem = tls_private_key.example.private_key_pem
  subject {
    common_name         = "example.com"
    country             = ""
    locality            = ""
    organization        = ""
    organizational_unit = ""
    postal_code         = ""
    province            = ""
    serial_number       = ""
  }
}
