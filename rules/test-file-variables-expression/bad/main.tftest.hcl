variables {
  name = lower("WEB")
}

run "plans" {
  command = plan
}
