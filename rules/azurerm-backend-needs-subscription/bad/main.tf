terraform {
  backend "azurerm" {
    resource_group_name  = "state"
    storage_account_name = "examplestate"
    container_name       = "state"
    key                  = "network.tfstate"
  }
}
