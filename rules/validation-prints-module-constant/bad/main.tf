module "database" {
  source   = "./database"
  password = local.password
}

locals {
  password = "short"
}
