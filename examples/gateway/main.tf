terraform {
  required_version = ">= 1.4"
}

module "gateway" {
  source = "./gateway"
}

resource "terraform_data" "web" {
  for_each = toset(["blue", "green"])
  input    = each.key
}
