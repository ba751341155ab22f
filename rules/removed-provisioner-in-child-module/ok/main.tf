module "app" {
  source = "./app"
}

resource "terraform_data" "this" {}
