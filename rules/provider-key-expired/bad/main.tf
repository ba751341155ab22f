terraform {
  required_providers {
    old = { source = "providers.example.com/example/old" }
  }
}
