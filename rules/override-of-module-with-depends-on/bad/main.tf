resource "null_resource" "first" {}

module "app" {
  source     = "./app"
  depends_on = [null_resource.first]
}
