module "new" {
  source = "./m"
}

moved {
  from = module.old
  to   = module.new
}

import {
  to = module.new.terraform_data.a
  id = "x"
}
