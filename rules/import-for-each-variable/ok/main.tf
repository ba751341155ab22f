variable "ids" {
  default = { web = "existing" }
}

import {
  for_each = { web = "existing" }
  to       = terraform_data.this[each.key]
  id       = each.value
}

resource "terraform_data" "this" {
  for_each = var.ids
}
