terraform {
  required_providers {
    # Stands in for a provider from outside the hashicorp namespace.
    acme = { source = "hashicorp/random" }
  }
}

resource "acme_widget" "this" {}
