variable "path" {
  default   = "dummy-secret.tfstate"
  sensitive = true
}

terraform {
  backend "local" {
    path = var.path
  }
}
