resource "aws_iam_user" "person" {
  name = "example"
}

resource "aws_iam_user_login_profile" "person" {
  user                    = aws_iam_user.person.name
  password_reset_required = false
}
