module "network" {
  source = "git::https://127.0.0.1/network.git"
}
