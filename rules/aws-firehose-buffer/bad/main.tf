resource "aws_kinesis_firehose_delivery_stream" "logs" {
  name        = "logs"
  destination = "extended_s3"

  extended_s3_configuration {
    role_arn        = "arn:aws:iam::123456789012:role/example"
    bucket_arn      = "arn:aws:s3:::example"
    buffer_size     = 10
    buffer_interval = 400
  }
}
