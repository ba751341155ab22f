terraform {
  provider_meta "google_beta" {}
}
