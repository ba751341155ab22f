resource "time_static" "built" {
  triggers = { image = "", zone = "a" }
}

resource "time_rotating" "password" {
  rotation_days = 30
}
