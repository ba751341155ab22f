run "finds" {
  assert {
    condition     = output.folder == "."
    error_message = "The folder is wrong."
  }
}
