resource "time_static" "built" {
  triggers = { image = "", zone = "a" }
}

resource "time_rotating" "password" {
  rotation_days = 30
}

variable "release" {
  default = "first"
}

resource "time_static" "released" {
  triggers = { release = var.release == "" ? null : var.release }
}
