terraform {
  backend "s3" {
    bucket   = "example"
    key      = "app.tfstate"
    endpoint = "s3.eu-west-1.amazonaws.com"
  }
}
