resource "random_pet" "this" {
  prefix = "web"
}
