terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}

output "folder" {
  value = path.module
}
