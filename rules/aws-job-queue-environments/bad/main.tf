resource "aws_iam_role" "batch" {
  name               = "batch"
  assume_role_policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "batch.amazonaws.com" } }] })
}

resource "aws_batch_compute_environment" "jobs" {
  type         = "UNMANAGED"
  service_role = aws_iam_role.batch.arn
}

resource "aws_batch_job_queue" "jobs" {
  name     = "jobs"
  priority = 1
  state    = "ENABLED"

  compute_environments = [aws_batch_compute_environment.jobs.arn]
}
