data "aws_region" "current" {}

data "aws_region" "other" {
  name = "eu-west-1"
}

output "region" {
  value = [data.aws_region.current.name, data.aws_region.other.name]
}
