resource "terraform_data" "web" {}

resource "terraform_data" "database" {}

import {
  to = terraform_data.web
  id = "existing"
}
