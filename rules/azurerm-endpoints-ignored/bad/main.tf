terraform {
  backend "azurerm" {
    environment   = "public"
    metadata_host = "management.azure.com"

    storage_account_name = "example"
    container_name       = "state"
    key                  = "app.tfstate"
    sas_token            = "sv=2018-03-28&ss=b&srt=sco&sp=rwdlac&se=2100-01-01&spr=https&sig=example"
  }
}
