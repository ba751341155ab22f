variable "flavour" {
  default   = "app"
  const     = true
  sensitive = true
}

module "app" {
  source = "./${var.flavour}"
}
