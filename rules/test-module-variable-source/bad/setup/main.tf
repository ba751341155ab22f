variable "network" {
  default = "../network"
}

module "network" {
  source = var.network
}
