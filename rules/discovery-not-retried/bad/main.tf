terraform {
  backend "remote" {
    organization = "example"

    workspaces {
      name = "app"
    }
  }
}
