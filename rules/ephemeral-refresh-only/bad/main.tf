ephemeral "random_password" "this" {
  count  = 1
  length = 16
}
