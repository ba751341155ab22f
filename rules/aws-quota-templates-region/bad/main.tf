data "aws_servicequotas_templates" "main" {
  region = "us-east-1"
}
