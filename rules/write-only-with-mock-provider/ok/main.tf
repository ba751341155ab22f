resource "aws_ssm_parameter" "password" {
  name             = "password"
  type             = "SecureString"
  value = "example"
}
