resource "null_resource" "a" {
  triggers = sensitive({ token = sensitive("a") })
}
