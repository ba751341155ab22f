module "app" {
  source = "./app"
  count  = 0
}
