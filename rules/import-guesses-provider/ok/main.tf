terraform {
  required_providers {
    acme = { source = "hashicorp/random" }
  }
}

module "app" {
  source = "./app"
}

import {
  to = module.app.acme_widget.this
  id = "existing"
}
