resource "random_id" "a" {
  byte_length = 1
}

resource "null_resource" "b" {}

data "null_data_source" "c" {
  inputs = { id = random_id.a.id }
}
