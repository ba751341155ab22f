resource "random_shuffle" "zones" {
  input        = ["a", "b"]
  result_count = 1
}

resource "random_shuffle" "none" {
  input        = []
  result_count = 0
}
