run "finds" {
  assert {
    condition     = provider::local::direxists(output.folder)
    error_message = "The folder is missing."
  }
}
