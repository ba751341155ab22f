resource "random_string" "suffix" {
  length           = 32
  min_special      = 32
  override_special = "€"
}
