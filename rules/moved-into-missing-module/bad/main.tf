module "app" {
  source = "./app"
}

moved {
  from = terraform_data.this
  to   = module.legacy.terraform_data.this
}
