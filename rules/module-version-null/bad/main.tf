variable "network_version" {
  type    = string
  default = null
  const   = true
}

module "network" {
  source  = "./network"
  version = var.network_version
}
