module "vault" {
  source = "./vault"
}

resource "terraform_data" "client" {
  input = { token = module.vault.token }
}
