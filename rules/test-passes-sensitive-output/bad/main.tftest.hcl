run "first" {
  variables {
    name = "a"
  }
}

run "second" {
  variables {
    name = run.first.name
  }
}
