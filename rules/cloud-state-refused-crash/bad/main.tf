terraform {
  cloud {
    organization = "example"

    workspaces {
      name = "app"
    }
  }
}
