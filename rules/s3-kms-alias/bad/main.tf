terraform {
  backend "s3" {
    bucket     = "example"
    key        = "app.tfstate"
    encrypt    = true
    kms_key_id = "alias/state"
  }
}
