module "network" {
  source  = "example/network/aws"
  version = "1.0.0"
}
