run "first" {
  variables {
    name = "a"
  }
}

run "second" {
  variables {
    name = "b"
  }
}
