data "aws_servicequotas_templates" "main" {
  aws_region = "us-east-1"
}
