run "names" {
  assert {
    condition     = module.names.first == "a"
    error_message = "The name is wrong."
  }
}
