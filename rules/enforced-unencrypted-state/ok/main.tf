terraform {
  encryption {
    method "unencrypted" "plain" {}

    state {
      method   = method.unencrypted.plain
      enforced = false
    }
  }
}

resource "terraform_data" "this" {}
