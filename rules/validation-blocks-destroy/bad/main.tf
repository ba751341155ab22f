resource "terraform_data" "subnet" {
  count = 1
  input = "north"
}

module "app" {
  source = "./app"
  count  = 30
  zones  = terraform_data.subnet[*].input
}
