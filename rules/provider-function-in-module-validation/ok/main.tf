terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}

module "site" {
  source = "./site"
  folder = "."
}
