resource "aws_glue_connection" "network" {
  name            = "example"
  connection_type = "NETWORK"
  physical_connection_requirements {
    availability_zone = "us-east-1a"
    subnet_id         = "subnet-1"
  }
}
