variable "image" {
  default = null
}

resource "time_static" "built" {
  triggers = { image = var.image, zone = "a" }
}

resource "time_rotating" "password" {
  rotation_days = 30
  triggers      = {}
}

resource "time_offset" "expiry" {
  offset_days = 30
  triggers    = {}
}

resource "time_sleep" "settled" {
  create_duration = "1ms"
  triggers        = {}
}
