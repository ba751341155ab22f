variable "password" {
  default   = "example-secret"
  sensitive = true
}

data "http" "status" {
  url = "https://deploy:${var.password}@status.example.com/"
}
