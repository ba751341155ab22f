resource "random_pet" "name" {}

resource "terraform_data" "this" {
  lifecycle {
    replace_triggered_by = [random_pet.name.separator]
  }
}
