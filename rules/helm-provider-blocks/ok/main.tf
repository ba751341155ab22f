provider "helm" {
  kubernetes = {
    config_context = "example"

    exec = {
      api_version = "client.authentication.k8s.io/v1"
      command     = "false"
    }
  }

  experiments = {
    manifest = false
  }
}

resource "helm_release" "app" {
  name  = "example"
  chart = "./chart"
}
