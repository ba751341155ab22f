terraform {
  backend "s3" {
    bucket   = "example"
    key      = "app.tfstate"
    endpoint = "https://s3.eu-west-1.amazonaws.com"
  }
}
