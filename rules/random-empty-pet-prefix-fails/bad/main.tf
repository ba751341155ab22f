variable "prefix" {
  default = ""
}

resource "random_pet" "cluster" {
  prefix = var.prefix
}
