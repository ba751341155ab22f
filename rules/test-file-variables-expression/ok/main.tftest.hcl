variables {
  name = "web"
}

run "plans" {
  command = plan
}
