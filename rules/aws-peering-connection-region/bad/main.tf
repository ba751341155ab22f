data "aws_vpc_peering_connection" "main" {
  id = "pcx-1"
}

output "region" {
  value = data.aws_vpc_peering_connection.main.region
}
