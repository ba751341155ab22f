import {
  to = terraform_data.east
  id = "default"
}

import {
  to = terraform_data.west
  id = "other"
}

resource "terraform_data" "east" {}

resource "terraform_data" "west" {}
