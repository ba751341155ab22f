module "flags" {
  source = "./flags"
}

locals {
  wanted = module.flags.wanted
}

resource "terraform_data" "this" {
  lifecycle {
    enabled = module.flags.wanted
  }
}
