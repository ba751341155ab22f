terraform {
  required_providers {
    null = {
      source  = "hashicorp/null"
      version = "3.3.0-beta1"
    }
  }
}

resource "null_resource" "this" {}
