module "database" {
  source = "./database"
}

resource "null_resource" "setting" {
  for_each = module.database.login
}
