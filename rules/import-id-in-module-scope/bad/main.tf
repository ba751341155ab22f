variable "existing_id" {
  default = "existing"
}

module "app" {
  source = "./app"
}

import {
  to = module.app.terraform_data.this
  id = var.existing_id
}
