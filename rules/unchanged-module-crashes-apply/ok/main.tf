module "network" {
  source = "./network"
  count  = 1
}

resource "terraform_data" "networks" {
  input = length(module.network)
}
