terraform {
  required_providers {
    # Stands in for a provider from outside the hashicorp namespace.
    acme = { source = "hashicorp/random" }
  }
}

import {
  provider = acme
  to       = acme_widget.this
  id       = "existing"
}
