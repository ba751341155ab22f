terraform {
  backend "azurerm" {
    storage_account_name = "example"
    container_name       = "state"
    key                  = "app.tfstate"
  }
}
