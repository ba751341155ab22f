resource "null_resource" "first" {}

module "app" {
  source = "./app"
}
