module "site" {
  source = "./site"

  lifecycle {
    enabled = true
  }
}
