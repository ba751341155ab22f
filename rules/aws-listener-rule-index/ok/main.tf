data "aws_lb_listener_rule" "web" {
  arn = "arn:aws:elasticloadbalancing:us-east-1:123456789012:listener-rule/app/web/1/2/3"
}

output "duration" {
  value = data.aws_lb_listener_rule.web.action[0].forward[0].stickiness[0].duration
}
