resource "terraform_data" "server" {
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.local_command.notify]
    }
  }

  provisioner "local-exec" {
    command = "sleep 3; touch ready"
  }
}

action "local_command" "notify" {
  config {
    command   = "sh"
    arguments = ["-c", "cat ready"]
  }
}
