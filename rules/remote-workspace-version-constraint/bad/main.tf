terraform {
  backend "remote" {
    hostname     = "cloud.example.com"
    organization = "example"

    workspaces {
      name = "constrained"
    }
  }
}
