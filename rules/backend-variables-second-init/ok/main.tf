variable "stage" {
  default = "production"
}

terraform {
  backend "local" {
    path = "production.tfstate"
  }
}
