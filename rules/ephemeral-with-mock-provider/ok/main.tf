ephemeral "random_password" "this" {
  length = 16
}

resource "null_resource" "this" {}
