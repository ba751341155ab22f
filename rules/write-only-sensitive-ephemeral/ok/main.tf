variable "password" {
  type      = string
  ephemeral = true
  sensitive = false
}

resource "aws_ssm_parameter" "password" {
  name             = "password"
  type             = "SecureString"
  value_wo         = var.password
  value_wo_version = 1
}
