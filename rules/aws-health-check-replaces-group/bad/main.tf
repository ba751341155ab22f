variable "seconds" {
  default = 30
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_lb_target_group" "app" {
  port     = 80
  protocol = "TCP"
  vpc_id   = aws_vpc.main.id
  health_check {
    protocol = "TCP"
    interval = var.seconds
  }
}
