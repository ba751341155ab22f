terraform {
  cloud {
    hostname     = "cloud.example.com"
    organization = "example"

    workspaces {
      name = "app"
    }
  }
}

resource "random_password" "this" {
  length = 16
}
