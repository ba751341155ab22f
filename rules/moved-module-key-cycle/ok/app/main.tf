resource "null_resource" "new" {}
