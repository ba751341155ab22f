terraform {
  backend "azurerm" {
    resource_group_name  = "state"
    storage_account_name = "examplestate"
    container_name       = "state"
    key                  = "network.tfstate"
    use_azuread_auth     = true
    tenant_id            = "00000000-0000-0000-0000-000000000000"
    client_id            = "11111111-1111-1111-1111-111111111111"
    client_secret        = "example"
  }
}
