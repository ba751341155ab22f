resource "aws_glue_connection" "network" {
  name            = "example"
  connection_type = "NETWORK"
  physical_connection_requirements {}
}
