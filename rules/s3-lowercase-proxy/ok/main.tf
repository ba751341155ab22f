terraform {
  backend "s3" {
    bucket                      = "example"
    key                         = "app.tfstate"
    use_path_style              = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
    max_retries                 = 1
  }
}
