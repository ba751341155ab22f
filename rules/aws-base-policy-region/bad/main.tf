resource "aws_networkmanager_core_network" "main" {
  global_network_id  = "global-network-1"
  create_base_policy = true
  base_policy_region = "us-east-1"
}
