module "cluster" {
  source = "./cluster"
  role   = "fixed"
}

module "access" {
  source = "./access"
  issuer = module.cluster.issuer
}
