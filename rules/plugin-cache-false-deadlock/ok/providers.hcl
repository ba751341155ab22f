terraform {
  required_providers {
    a = { source = "example/a" }
    b = { source = "example/b" }
  }
}
