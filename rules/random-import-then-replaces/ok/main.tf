resource "random_id" "server" {
  byte_length = 4
  keepers     = {}
}

resource "random_password" "database" {
  length  = 12
  keepers = {}
}
