variable "days" {
  default = 1
}

resource "aws_cloudwatch_log_group" "app" {
  name              = "example"
  retention_in_days = var.days
}
