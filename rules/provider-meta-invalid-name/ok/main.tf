terraform {
  provider_meta "google-beta" {}
}
