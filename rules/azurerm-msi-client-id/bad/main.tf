terraform {
  backend "azurerm" {
    storage_account_name = "example"
    container_name       = "state"
    key                  = "app.tfstate"
    use_msi              = true
    client_id            = "11111111-1111-1111-1111-111111111111"
    tenant_id            = "00000000-0000-0000-0000-000000000000"
    subscription_id      = "00000000-0000-0000-0000-000000000000"
    use_azuread_auth     = true
  }
}
