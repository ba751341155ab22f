terraform {
  backend "s3" {
    bucket       = "example"
    key          = "app.tfstate"
    encrypt      = true
    use_lockfile = true
  }
}
