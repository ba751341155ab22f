terraform {
  backend "s3" {
    bucket   = "example"
    key      = "app.tfstate"
    endpoint = "s3.us-east-1.amazonaws.com"
  }
}
