mock_provider "random" {
  mock_resource "random_shuffle" {
    defaults = { id = "example" }
  }
}

run "shuffles" {
  assert {
    condition     = random_shuffle.this.id == "example"
    error_message = "The mock's value was not used."
  }
}
