terraform {
  backend "s3" {
    bucket           = "example"
    key              = "app.tfstate"
    endpoint         = "https://s3.us-east-1.amazonaws.com"
    force_path_style = true
  }
}

output "name" {
  value = "app"
}
