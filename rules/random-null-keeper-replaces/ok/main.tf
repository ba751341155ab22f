resource "random_id" "server" {
  byte_length = 4
  keepers     = { image = "", zone = "a" }
}

resource "random_pet" "cluster" {
  keepers = null
}
