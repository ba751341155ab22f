data "aws_ssmincidents_replication_set" "main" {}

output "region" {
  value = data.aws_ssmincidents_replication_set.main.region
}
