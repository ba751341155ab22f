terraform {
  backend "s3" {
    bucket = "example"
    key    = "app.tfstate"
  }
}

resource "null_resource" "a" {}
