resource "random_password" "database" {
  length = 12
}

resource "random_string" "suffix" {
  length = 12
}
