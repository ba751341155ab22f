terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}

output "fresh" {
  value = (!provider::local::direxists("cache"))
}
