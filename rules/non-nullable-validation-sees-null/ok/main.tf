module "app" {
  source = "./app"
  size   = "large"
}
