resource "random_shuffle" "this" {
  input = ["a", "b"]
}
