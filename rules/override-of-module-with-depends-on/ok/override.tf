module "app" {
  size = 2
}
