run "serves_https" {
  assert {
    condition     = output.https_port == 443
    error_message = "The port is wrong."
  }
}
