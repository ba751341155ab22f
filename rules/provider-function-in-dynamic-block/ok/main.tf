terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}

locals {
  names = provider::local::direxists("extra") ? ["extra"] : ["plain"]
}

resource "kubernetes_namespace_v1" "this" {
  dynamic "metadata" {
    for_each = local.names

    content {
      name = metadata.value
    }
  }
}
