resource "local_file" "a" {
  filename = "a.txt"
  content  = "a"
}

resource "local_file" "b" {
  filename = "b.txt"
  content  = "a"
}
