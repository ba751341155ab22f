terraform {
  backend "local" {
    path = "app.tfstate"
  }
}

# While this run holds the lock, an older release applies to the same state.
resource "terraform_data" "a" {
  provisioner "local-exec" {
    command     = "$OLDER_TOFU init && $OLDER_TOFU apply -auto-approve -no-color"
    working_dir = "colleague"
    on_failure  = continue
  }
}
