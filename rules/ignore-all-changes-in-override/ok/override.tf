resource "null_resource" "this" {
  lifecycle {
    ignore_changes = [triggers]
  }
}
