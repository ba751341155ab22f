variable "prefix" {
  default = null
}

resource "random_pet" "cluster" {
  prefix = var.prefix
}
