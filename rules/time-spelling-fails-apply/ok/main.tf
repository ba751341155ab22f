resource "time_static" "launch" {
  rfc3339 = "2020-01-01T00:00:00+02:00"
}

resource "time_offset" "expiry" {
  base_rfc3339 = "2020-01-01T00:00:00Z"
  offset_days  = 30
}
