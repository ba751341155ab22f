resource "terraform_data" "node" {
  count = 2
}

resource "terraform_data" "disk" {
  count = length(terraform_data.disk)
}
