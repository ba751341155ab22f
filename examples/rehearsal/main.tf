# Terraform 1.10 reads 10_000 in YAML as text, and earlier releases read it as a number.
resource "terraform_data" "db" {
  triggers_replace = yamldecode("10_000")
}
