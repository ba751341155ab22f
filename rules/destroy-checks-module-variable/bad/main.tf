module "disk" {
  source = "./disk"
  size   = 1
}
