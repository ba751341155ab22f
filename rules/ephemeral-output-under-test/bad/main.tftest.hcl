run "plans" {
  command = plan

  variables {
    token = "t"
  }
}
