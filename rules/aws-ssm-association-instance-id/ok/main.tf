resource "aws_ssm_association" "patch" {
  name = "AWS-RunPatchBaseline"

  targets {
    key    = "InstanceIds"
    values = ["i-0123456789abcdef0"]
  }
}
