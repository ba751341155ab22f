locals {
  network = "../network"
}

module "network" {
  source = local.network
}
