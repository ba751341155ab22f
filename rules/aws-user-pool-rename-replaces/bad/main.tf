variable "name" {
  default = "before"
}

resource "aws_cognito_user_pool" "customers" {
  name = var.name
}
