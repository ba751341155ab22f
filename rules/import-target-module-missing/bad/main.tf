module "app" {
  source = "./app"
}

import {
  to = module.apps.terraform_data.this
  id = "existing"
}
