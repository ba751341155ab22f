terraform {
  backend "s3" {
    bucket = "one-prefix"
    key    = "app/main.tfstate"

    workspace_key_prefix = "app"
  }
}
