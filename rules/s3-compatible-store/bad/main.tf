terraform {
  backend "s3" {
    bucket           = "example"
    key              = "app.tfstate"
    endpoint         = "https://objects.example.com"
    force_path_style = true
  }
}

output "name" {
  value = "app"
}
