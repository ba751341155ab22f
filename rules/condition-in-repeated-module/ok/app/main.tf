resource "null_resource" "this" {
  lifecycle {
    postcondition {
      condition     = self.id != ""
      error_message = "It has no id."
    }
  }
}
