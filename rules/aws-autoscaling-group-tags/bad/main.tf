resource "aws_launch_template" "web" {
  name          = "web"
  image_id      = "ami-12c6146b"
  instance_type = "t3.micro"
}

resource "aws_autoscaling_group" "web" {
  name               = "web"
  availability_zones = ["us-east-1a"]
  min_size           = 0
  max_size           = 1

  tags = [
    { key = "team", value = "web", propagate_at_launch = true },
    { key = "stage", value = "test", propagate_at_launch = "false" },
  ]

  launch_template {
    id = aws_launch_template.web.id
  }
}
