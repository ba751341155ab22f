terraform {
  required_providers {
    a = { source = "example/a" }
  }
}
