module "new" {
  source = "./m"
}

moved {
  from = module.old
  to   = module.new
}

import {
  to = module.old.terraform_data.a
  id = "x"
}
