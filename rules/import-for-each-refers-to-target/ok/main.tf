resource "terraform_data" "user" {
  for_each = toset(["ada"])
}

import {
  for_each = toset(["ada"])
  to       = terraform_data.user[each.key]
  id       = each.key
}
