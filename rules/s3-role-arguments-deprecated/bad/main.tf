data "terraform_remote_state" "network" {
  backend = "s3"
  config = {
    bucket = "example"
    key    = "network"
    region = "us-east-1"

    role_arn = "arn:aws:iam::111111111111:role/state"
  }
}
