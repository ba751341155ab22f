module "site" {
  source = "./site"
  folder = "."
}
