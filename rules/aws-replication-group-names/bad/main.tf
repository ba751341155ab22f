resource "aws_elasticache_replication_group" "cache" {
  replication_group_id          = "cache"
  replication_group_description = "Sessions"
  node_type                     = "cache.t3.micro"
  number_cache_clusters         = 2
}

output "size" {
  value = aws_elasticache_replication_group.cache.number_cache_clusters
}
