module "login" {
  source = "./login"
}
