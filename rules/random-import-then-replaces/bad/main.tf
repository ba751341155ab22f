resource "random_id" "server" {
  byte_length = 4
}

resource "random_password" "database" {
  length = 12
}
