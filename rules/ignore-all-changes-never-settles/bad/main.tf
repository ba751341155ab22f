resource "aws_instance" "this" {
  ami           = "ami-00000000"
  instance_type = "t3.micro"

  lifecycle {
    ignore_changes = all
  }
}
