resource "aws_db_instance" "main" {
  identifier          = "example"
  engine              = "postgres"
  instance_class      = "db.t3.micro"
  allocated_storage   = 20
  db_name             = "shop"
  username            = "example"
  password            = "example-password"
  skip_final_snapshot = true
}

resource "aws_db_snapshot" "main" {
  db_instance_identifier = aws_db_instance.main.identifier
  db_snapshot_identifier = "example"
}
