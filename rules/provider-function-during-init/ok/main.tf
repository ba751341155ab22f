terraform {
  required_providers {
    terraform = { source = "terraform.io/builtin/terraform" }
  }
}

locals {
  settings = provider::terraform::encode_tfvars({ size = 1 })
}

module "app" {
  source   = "./app"
  settings = "size = 1"
}
