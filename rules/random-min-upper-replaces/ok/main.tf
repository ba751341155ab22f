resource "random_password" "database" {
  length    = 16
  min_lower = 2
}

resource "random_string" "suffix" {
  length    = 8
  min_upper = 0
}
