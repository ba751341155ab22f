variable "path" {
  default   = "app.tfstate"
  sensitive = true
}

terraform {
  backend "local" {
    path = var.path
  }
}
