variable "passphrases" {
  default = { state = "an example, not a secret" }
}

locals {
  passphrase = var.passphrases["state"]
}

terraform {
  encryption {
    key_provider "pbkdf2" "state" {
      passphrase = local.passphrase
    }

    method "aes_gcm" "state" {
      keys = key_provider.pbkdf2.state
    }

    state {
      method = method.aes_gcm.state
    }
  }
}
