locals {
  name = "web"
}

resource "terraform_data" "this" {
  input = local.name
}

import {
  to = terraform_data.this
  id = terraform_data.this.input
}
