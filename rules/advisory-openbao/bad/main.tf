terraform {
  encryption {
    key_provider "openbao" "main" {
      key_name = "state"
    }
  }
}
