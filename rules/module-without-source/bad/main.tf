module "app" {
  name = "web"
}
