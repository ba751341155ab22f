variable "labels" {
  default = { team = "web", tier = "front" }
}

resource "helm_release" "app" {
  name  = "example"
  chart = "./chart"

  set = concat(
    [
      {
        name  = "replicas"
        value = 2
      },
      # A tag of digits must stay a string.
      {
        name  = "tag"
        value = "1234"
        type  = "string"
      },
    ],
    [
      for key, value in var.labels : {
        name  = "labels.${key}"
        value = value
      }
    ],
  )

  set_list = [
    {
      name  = "hosts"
      value = ["a.example.com", "b.example.com"]
    },
  ]

  set_sensitive = [
    {
      name  = "token"
      value = "example"
    },
  ]
}

data "helm_template" "app" {
  name  = "example"
  chart = "./chart"

  set = [
    for key, value in var.labels : {
      name  = "labels.${key}"
      value = value
    }
  ]
}

output "manifest" {
  value = sha256(data.helm_template.app.manifest)
}
