action "local_command" "notify" {
  config {
    command = "true"
  }
}
