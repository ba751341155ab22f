provider "null" {
  version = ">= 2.0"
}
