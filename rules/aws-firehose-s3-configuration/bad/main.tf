resource "aws_kinesis_firehose_delivery_stream" "logs" {
  name        = "logs"
  destination = "http_endpoint"

  s3_configuration {
    role_arn   = "arn:aws:iam::123456789012:role/example"
    bucket_arn = "arn:aws:s3:::example"
  }

  http_endpoint_configuration {
    url      = "https://logs.example.com"
    role_arn = "arn:aws:iam::123456789012:role/example"
  }
}
