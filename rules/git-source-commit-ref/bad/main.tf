module "network" {
  source = "git::https://example.com/network.git?ref=844b8cf"
}
