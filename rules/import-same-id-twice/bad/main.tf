import {
  to = terraform_data.east
  id = "default"
}

import {
  to = terraform_data.west
  id = "default"
}

resource "terraform_data" "east" {}

resource "terraform_data" "west" {}
