resource "null_resource" "a" {}

data "null_data_source" "b" {
  inputs = { id = "a" }
}
