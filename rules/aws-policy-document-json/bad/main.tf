variable "extra" {
  type    = string
  default = null
}

data "aws_iam_policy_document" "base" {
  statement {
    actions   = ["s3:GetObject"]
    resources = ["*"]
  }
}

data "aws_iam_policy_document" "all" {
  source_json   = data.aws_iam_policy_document.base.json
  override_json = var.extra
}

data "aws_iam_policy_document" "inline" {
  override_json = jsonencode({ Statement = [{ Effect = "Deny", Action = "s3:*", Resource = "*" }] })
}

resource "aws_iam_policy" "all" {
  name   = "all"
  policy = data.aws_iam_policy_document.all.json
}

resource "aws_iam_policy" "inline" {
  name   = "inline"
  policy = data.aws_iam_policy_document.inline.json
}
