terraform {
  encryption {
    key_provider "azure_vault" "state" {
      vault_uri      = "https://example.vault.azure.net"
      vault_key_name = "state"
      key_length     = 32
      tenant_id      = "00000000-0000-0000-0000-000000000000"
      client_id      = "11111111-1111-1111-1111-111111111111"
      client_secret  = "example"
      use_cli        = false
    }

    method "aes_gcm" "state" {
      keys = key_provider.azure_vault.state
    }

    state {
      method = method.aes_gcm.state
    }
  }
}
