run "fails" {
  assert {
    condition     = contains(["small"], output.size) == true
    error_message = "It is too large."
  }
}
