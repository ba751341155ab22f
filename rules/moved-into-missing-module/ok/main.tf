module "app" {
  source = "./app"
}

moved {
  from = terraform_data.this
  to   = module.app.terraform_data.this
}
