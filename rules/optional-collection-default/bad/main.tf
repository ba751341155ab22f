variable "users" {
  type    = list(object({ groups = optional(list(string)) }))
  default = [{ groups = ["admin"] }, {}]
}

module "accounts" {
  source = "./accounts"
  users  = var.users
}
