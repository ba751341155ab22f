terraform {
  backend "s3" {
    profile = "state"
  }
}
