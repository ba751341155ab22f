variable "name" {
  default = "before"
}

resource "aws_cognito_user_pool" "customers" {
  name = "example"
  tags = { name = var.name }
}
