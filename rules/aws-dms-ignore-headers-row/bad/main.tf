resource "aws_dms_endpoint" "export" {
  endpoint_id   = "export"
  endpoint_type = "target"
  engine_name   = "s3"

  s3_settings {
    bucket_name        = "example"
    ignore_headers_row = 1
  }
}
