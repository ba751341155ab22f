module "network" {
  source  = "example/network/aws"
  version = "2.0.0-rc1"
}
