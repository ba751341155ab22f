terraform {
  backend "s3" {
    bucket     = "example"
    key        = "app.tfstate"
    encrypt    = true
    kms_key_id = "11111111-2222-4333-8444-555555555555"
  }
}
