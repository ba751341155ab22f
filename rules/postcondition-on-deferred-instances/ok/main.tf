resource "null_resource" "network" {}

data "null_data_source" "host" {
  count      = 1
  depends_on = [null_resource.network]

  lifecycle {
    postcondition {
      condition     = self.id != ""
      error_message = "The host has no id."
    }
  }
}
