terraform {
  backend "azurerm" {
    sas_token = "example"
  }
}
