terraform {
  backend "gcs" {
    bucket = "state"
    prefix = "network"
  }
}
