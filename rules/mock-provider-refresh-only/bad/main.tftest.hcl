mock_provider "random" {}

run "create" {}

run "look_again" {
  command = plan

  plan_options {
    mode = refresh-only
  }

  assert {
    condition     = random_pet.this.prefix == "web"
    error_message = "The prefix changed."
  }
}
