variable "labels" {
  default = { team = "web", tier = "front" }
}

resource "helm_release" "app" {
  name  = "example"
  chart = "./chart"

  set {
    name  = "replicas"
    value = 2
  }

  # A tag of digits must stay a string.
  set {
    name  = "tag"
    value = "1234"
    type  = "string"
  }

  dynamic "set" {
    for_each = var.labels
    content {
      name  = "labels.${set.key}"
      value = set.value
    }
  }

  set_list {
    name  = "hosts"
    value = ["a.example.com", "b.example.com"]
  }

  set_sensitive {
    name  = "token"
    value = "example"
  }
}

data "helm_template" "app" {
  name  = "example"
  chart = "./chart"

  dynamic "set" {
    for_each = var.labels
    iterator = label
    content {
      name  = "labels.${label.key}"
      value = label.value
    }
  }
}

output "manifest" {
  value = sha256(data.helm_template.app.manifest)
}
