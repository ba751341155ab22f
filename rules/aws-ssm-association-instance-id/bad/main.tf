resource "aws_ssm_association" "patch" {
  name = "AWS-RunPatchBaseline"

  instance_id = "i-0123456789abcdef0"
}
