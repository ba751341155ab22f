data "aws_region" "current" {}

data "aws_region" "other" {
  region = "eu-west-1"
}

output "region" {
  value = [data.aws_region.current.region, data.aws_region.other.region]
}
