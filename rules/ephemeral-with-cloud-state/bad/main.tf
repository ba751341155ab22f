terraform {
  cloud {
    hostname     = "cloud.example.com"
    organization = "example"

    workspaces {
      name = "app"
    }
  }
}

ephemeral "random_password" "this" {
  length = 16
}
