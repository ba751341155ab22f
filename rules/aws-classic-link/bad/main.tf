resource "aws_vpc" "main" {
  cidr_block                     = "10.0.0.0/16"
  enable_classiclink             = false
  enable_classiclink_dns_support = false
}

resource "aws_vpc" "peer" {
  cidr_block = "10.1.0.0/16"
}

resource "aws_vpc_peering_connection" "main" {
  vpc_id      = aws_vpc.main.id
  peer_vpc_id = aws_vpc.peer.id
  auto_accept = true

  requester {
    allow_remote_vpc_dns_resolution  = false
    allow_classic_link_to_remote_vpc = false
    allow_vpc_to_remote_classic_link = false
  }
}

resource "aws_launch_configuration" "web" {
  name                = "web"
  image_id            = "ami-12c6146b"
  instance_type       = "t3.micro"
  vpc_classic_link_id = null
}
