resource "aws_dx_hosted_connection" "office" {
  name             = "office"
  connection_id    = "dxcon-1"
  bandwidth        = "100Mbps"
  owner_account_id = "123456789012"
  vlan             = 1
}

output "region" {
  value = aws_dx_hosted_connection.office.connection_region
}
