resource "aws_cloudfront_response_headers_policy" "site" {
  name = "site"
  etag = "E1"

  server_timing_headers_config {
    enabled       = true
    sampling_rate = 1
  }
}

resource "aws_redshift_cluster" "main" {
  cluster_identifier      = "example"
  node_type               = "dc2.large"
  cluster_public_key      = "key"
  cluster_revision_number = "1"
  endpoint                = "example.com"
}

data "aws_quicksight_data_set" "sales" {
  data_set_id = "sales"
  tags_all    = {}
}

data "aws_service_discovery_service" "web" {
  name         = "web"
  namespace_id = "ns-1"
  tags_all     = {}
}
