terraform {
  backend "gcs" {
    prefix = "network"
  }
}
