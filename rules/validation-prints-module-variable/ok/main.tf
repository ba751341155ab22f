module "database" {
  source   = "./database"
  password = var.password
}

variable "password" {
  default = "long-enough-to-pass"
}
