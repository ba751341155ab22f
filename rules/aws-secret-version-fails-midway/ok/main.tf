variable "generation" {
  default = 1
}

resource "terraform_data" "password" {
  triggers_replace = var.generation
}

resource "aws_secretsmanager_secret" "database" {
  name = "example"
}

resource "aws_secretsmanager_secret_version" "database" {
  secret_id     = aws_secretsmanager_secret.database.id
  secret_string = "example-${var.generation}"
}
