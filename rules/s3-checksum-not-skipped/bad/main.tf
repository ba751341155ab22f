terraform {
  backend "s3" {
    bucket           = "example"
    key              = "app.tfstate"
    endpoints        = { s3 = "https://objects.example.com" }
    use_path_style   = true
    skip_s3_checksum = true
  }
}

output "name" {
  value = "app"
}
