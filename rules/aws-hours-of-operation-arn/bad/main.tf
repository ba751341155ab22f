data "aws_connect_hours_of_operation" "office" {
  instance_id = "example"
  name        = "office"
}

output "arn" {
  value = data.aws_connect_hours_of_operation.office.hours_of_operation_arn
}
