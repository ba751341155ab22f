mock_provider "null" {}

run "plans" {
  command = plan
}
