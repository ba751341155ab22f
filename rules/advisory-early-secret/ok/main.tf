variable "path" {
  default   = "app.tfstate"
  sensitive = false
}

terraform {
  backend "local" {
    path = var.path
  }
}
