module "app" {
  source = "./app"
  size   = null
}
