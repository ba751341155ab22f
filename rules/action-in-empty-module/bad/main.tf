module "hooks" {
  source = "./hooks"
  count  = 0
}
