run "fails" {
  assert {
    condition     = contains(["small"], output.size)
    error_message = "It is too large."
  }
}
