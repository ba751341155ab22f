run "serves_https" {
  assert {
    condition     = output.port == 443
    error_message = "The port is wrong."
  }
}
