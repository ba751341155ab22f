module "database" {
  source   = "./database"
  password = local.password
}

locals {
  password = "long-enough-to-pass"
}
