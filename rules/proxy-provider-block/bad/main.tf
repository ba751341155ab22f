provider "null" {}

module "app" {
  source    = "./app"
  providers = { null.east = null }
}
