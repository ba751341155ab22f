terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}

locals {
  folders = provider::local::direxists("extra") ? ["extra"] : []
}

data "archive_file" "this" {
  type        = "zip"
  output_path = "bundle.zip"

  dynamic "source" {
    for_each = provider::local::direxists("extra") ? ["extra"] : []

    content {
      filename = source.value
      content  = "present"
    }
  }
}
