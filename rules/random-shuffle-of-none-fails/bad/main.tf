resource "random_shuffle" "zones" {
  input        = ["a", "b"]
  result_count = 0
}
