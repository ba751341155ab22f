resource "azurerm_resource_group" "this" {
  name     = "example"
  location = "westeurope"
}
