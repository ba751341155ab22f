module "network" {
  source = "git::https://example.com/network.git?ref=v2.0.0"
}
