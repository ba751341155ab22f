mock_provider "azurerm" {}

run "plans" {
  command = plan
}
