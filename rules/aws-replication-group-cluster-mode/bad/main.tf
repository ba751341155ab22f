resource "aws_elasticache_replication_group" "cache" {
  replication_group_id = "cache"
  description          = "Sessions"

  cluster_mode {
    num_node_groups         = 2
    replicas_per_node_group = 1
  }
}
