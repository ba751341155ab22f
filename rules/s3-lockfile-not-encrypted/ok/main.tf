terraform {
  backend "s3" {
    bucket       = "encrypted-only"
    key          = "app.tfstate"
    encrypt      = true
    use_lockfile = false
  }
}
