module "app" {
  source = "./app"
  count  = 2
}
