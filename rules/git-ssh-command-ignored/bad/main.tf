module "network" {
  source = "git::ssh://git@example.com/network.git"
}
