resource "null_resource" "a" {}

module "app" {
  source  = "./app"
  enabled = true
  name    = null_resource.a.id
}

output "ready" {
  value = module.app.ready
}
