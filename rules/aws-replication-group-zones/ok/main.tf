resource "aws_elasticache_replication_group" "cache" {
  replication_group_id        = "cache"
  description                 = "Sessions"
  num_cache_clusters          = 2
  preferred_cache_cluster_azs = ["us-east-1a", "us-east-1b"]
}
