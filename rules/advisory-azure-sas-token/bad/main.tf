terraform {
  backend "azurerm" {
    sas_token = "sv=2018-03-28&ss=b&srt=sco&sp=rwdlac&se=2100-01-01&sig=example"

    storage_account_name = "example"
    container_name       = "state"
    key                  = "app.tfstate"
  }
}
