resource "terraform_data" "this" {}

import {
  to = terraform_data.this
  id = "existing"
}
