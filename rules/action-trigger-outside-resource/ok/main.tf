resource "local_file" "settings" {
  filename = "settings.txt"

  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.local_command.notify]
    }
  }
}

action "local_command" "notify" {
  config {
    command = "true"
  }
}
