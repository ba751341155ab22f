mock_provider "random" {}

run "plans" {
  command = plan
}
