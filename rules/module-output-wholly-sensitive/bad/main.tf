module "database" {
  source = "./database"
}

output "user" {
  value = module.database.login.user
}
