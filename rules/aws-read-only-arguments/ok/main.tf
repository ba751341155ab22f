resource "aws_cloudfront_response_headers_policy" "site" {
  name = "site"

  server_timing_headers_config {
    enabled       = true
    sampling_rate = 1
  }
}

resource "aws_redshift_cluster" "main" {
  cluster_identifier = "example"
  node_type          = "dc2.large"
}

data "aws_quicksight_data_set" "sales" {
  data_set_id = "sales"
}

data "aws_service_discovery_service" "web" {
  name         = "web"
  namespace_id = "ns-1"
}
