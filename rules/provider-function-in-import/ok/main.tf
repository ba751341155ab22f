terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}

locals {
  id = provider::local::direxists("legacy") ? "old" : "new"
}

import {
  to = terraform_data.this
  id = local.id
}

resource "terraform_data" "this" {}
