resource "null_resource" "old" {}
resource "null_resource" "new" {}

moved {
  from = null_resource.old
  to   = null_resource.new
}
