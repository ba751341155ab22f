terraform {
  backend "azurerm" {
    subscription_id      = "00000000-0000-0000-0000-000000000000"
    resource_group_name  = "state"
    storage_account_name = "examplestate"
    container_name       = "state"
    key                  = "network.tfstate"
  }
}
