module "new" {
  source = "./app"
}

moved {
  from = module.old
  to   = module.new
}
