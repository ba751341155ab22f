resource "null_resource" "this" {}

module "app" {
  source = "./app"
}
