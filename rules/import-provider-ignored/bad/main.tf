terraform {
  required_providers {
    # Stands in for a provider from outside the hashicorp namespace.
    vendor = { source = "hashicorp/random" }
  }
}

import {
  provider = vendor
  to       = acme_widget.this
  id       = "existing"
}
