module "names" {
  source = "./names"
}

resource "terraform_data" "this" {
  input = module.names.first
}
