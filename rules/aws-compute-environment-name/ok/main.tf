resource "aws_iam_role" "batch" {
  name               = "batch"
  assume_role_policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "batch.amazonaws.com" } }] })
}

resource "aws_batch_compute_environment" "jobs" {
  name         = "jobs"
  type         = "UNMANAGED"
  service_role = aws_iam_role.batch.arn
}

data "aws_batch_compute_environment" "jobs" {
  name = aws_batch_compute_environment.jobs.name
}
