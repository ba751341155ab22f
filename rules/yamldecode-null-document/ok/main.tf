resource "null_resource" "this" {
  triggers = { settings = jsonencode(yamldecode(file("settings.yaml"))) }
}
