terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}

import {
  to = terraform_data.this
  id = provider::local::direxists("legacy") ? "old" : "new"
}

resource "terraform_data" "this" {}
