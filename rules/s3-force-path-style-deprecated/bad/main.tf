data "terraform_remote_state" "network" {
  backend = "s3"
  config = {
    bucket = "example"
    key    = "network"
    region = "us-east-1"

    force_path_style = true
  }
}
