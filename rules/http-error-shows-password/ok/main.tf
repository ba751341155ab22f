variable "password" {
  default   = "example-secret"
  sensitive = true
}

data "http" "status" {
  url             = "https://status.example.com/"
  request_headers = { Authorization = "Bearer ${var.password}" }
}
