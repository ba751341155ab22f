module "disk" {
  source = "../disk"
}
