module "proxy" {
  source = "./proxy"
}

resource "terraform_data" "route" {}
