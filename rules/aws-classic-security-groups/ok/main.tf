resource "aws_db_instance" "main" {
  instance_class = "db.t3.micro"
}

resource "aws_elasticache_cluster" "main" {
  cluster_id = "example"
  engine     = "memcached"
}

resource "aws_redshift_cluster" "main" {
  cluster_identifier = "example"
  node_type          = "dc2.large"
}
