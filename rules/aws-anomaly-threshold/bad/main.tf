resource "aws_ce_anomaly_subscription" "daily" {
  name             = "daily"
  frequency        = "DAILY"
  monitor_arn_list = ["arn:aws:ce::123456789012:anomalymonitor/example"]

  threshold = 100

  subscriber {
    type    = "EMAIL"
    address = "costs@example.com"
  }
}
