module "network" {
  source  = "example/network/aws"
  version = "v2.0.0-rc1"
}
