resource "random_password" "token" {
  length = 72
}

resource "random_string" "token" {
  length = 73
}
