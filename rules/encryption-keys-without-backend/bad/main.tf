terraform {
  encryption {
    key_provider "openbao" "main" {
      address  = "http://127.0.0.1:1"
      key_name = "state"
    }

    method "aes_gcm" "main" {
      keys = key_provider.openbao.main
    }

    state {
      method = method.aes_gcm.main
    }
  }
}
