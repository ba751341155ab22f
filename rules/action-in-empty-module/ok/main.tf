module "hooks" {
  source = "./hooks"
  count  = 1
}
