variable "stage" {
  default = "production"
}

terraform {
  backend "local" {
    path = "${var.stage}.tfstate"
  }
}
