resource "aws_db_instance" "main" {
  identifier          = "example"
  engine              = "postgres"
  instance_class      = "db.t3.micro"
  allocated_storage   = 20
  db_name             = "shop"
  username            = "example"
  password            = "example-password"
  skip_final_snapshot = true

  lifecycle {
    ignore_changes = [db_name]
  }
}

output "database" {
  value = aws_db_instance.main.db_name
}
