module "network" {
  source = "git::https://example.com/network.git?ref=4f9c2d1"
}
