resource "terraform_data" "web" {}

resource "terraform_data" "database" {}

import {
  to = terraform_data.database
  id = "existing"
}
