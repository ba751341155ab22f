terraform {
  required_providers {
    example = { source = "localterraform.com/example/example" }
  }

  cloud {
    hostname     = "cloud.example.com"
    organization = "example"

    workspaces {
      name = "app"
    }
  }
}
