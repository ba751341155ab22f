run "first plan" {
  command = plan
}
