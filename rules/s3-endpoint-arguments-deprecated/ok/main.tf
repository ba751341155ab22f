data "terraform_remote_state" "network" {
  backend = "s3"
  config = {
    bucket = "example"
    key    = "network"
    region = "us-east-1"

    endpoints = { s3 = "http://127.0.0.1:9000" }
  }
}
