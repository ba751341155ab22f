terraform {
  backend "azurerm" {
    msi_endpoint = "http://127.0.0.1:50342"
  }
}
