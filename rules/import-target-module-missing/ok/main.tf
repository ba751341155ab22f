module "app" {
  source = "./app"
}

import {
  to = module.app.terraform_data.this
  id = "existing"
}
