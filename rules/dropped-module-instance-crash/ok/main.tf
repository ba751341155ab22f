module "app" {
  source = "./app"
  count  = 1
}
