mock_provider "random" {}

run "create" {}

run "look_again" {
  command = plan

  plan_options {
    mode = normal
  }

  assert {
    condition     = random_pet.this.prefix == "web"
    error_message = "The prefix changed."
  }
}
