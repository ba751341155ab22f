terraform {
  required_providers {
    null = ">= 2.0"
  }
}
