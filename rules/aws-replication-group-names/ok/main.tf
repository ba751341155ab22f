resource "aws_elasticache_replication_group" "cache" {
  replication_group_id = "cache"
  description          = "Sessions"
  node_type            = "cache.t3.micro"
  num_cache_clusters   = 2
}

output "size" {
  value = aws_elasticache_replication_group.cache.num_cache_clusters
}
