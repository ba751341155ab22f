resource "aws_guardduty_organization_configuration" "main" {
  detector_id                      = "example"
  auto_enable_organization_members = "NEW"
}
