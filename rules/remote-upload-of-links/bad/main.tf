terraform {
  cloud {
    hostname     = "cloud.example.com"
    organization = "example"

    workspaces {
      name = "app"
    }
  }
}
