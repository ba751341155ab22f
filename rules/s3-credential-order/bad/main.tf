terraform {
  backend "s3" {
    profile = "state"
    bucket  = "example"
    key     = "app.tfstate"
  }
}
