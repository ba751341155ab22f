terraform {
  backend "kubernetes" {
    secret_suffix = "cluster-2a"
  }
}
