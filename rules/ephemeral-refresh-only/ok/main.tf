ephemeral "random_password" "this" {
  count  = 0
  length = 16
}
