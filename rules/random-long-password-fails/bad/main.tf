resource "random_password" "token" {
  length = 73
}
