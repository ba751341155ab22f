run "first_plan" {
  command = plan
}
