variable "flavour" {
  default   = "app"
  const     = true
  sensitive = false
}

module "app" {
  source = "./${var.flavour}"
}
