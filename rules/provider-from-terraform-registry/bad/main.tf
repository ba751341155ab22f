terraform {
  required_providers {
    null = { source = "registry.terraform.io/hashicorp/null" }
  }
}

resource "null_resource" "this" {}
