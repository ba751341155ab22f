module "app" {
  source = "./app"
  count  = 1
}

moved {
  from = module.app
  to   = module.app[0]
}
