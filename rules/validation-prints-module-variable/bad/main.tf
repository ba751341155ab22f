module "database" {
  source   = "./database"
  password = var.password
}

variable "password" {
  default = "short"
}
