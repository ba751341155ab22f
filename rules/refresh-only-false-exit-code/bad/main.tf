resource "random_password" "first" {
  count  = 4
  length = 8
}

resource "random_password" "second" {
  count   = 4
  length  = 8
  keepers = { first = random_password.first[count.index].result }
}
