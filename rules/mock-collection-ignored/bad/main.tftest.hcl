mock_provider "random" {
  mock_resource "random_shuffle" {
    defaults = { result = ["b", "a"] }
  }
}

run "shuffles" {
  assert {
    condition     = length(random_shuffle.this.result) == 2
    error_message = "The mock's value was not used."
  }
}
