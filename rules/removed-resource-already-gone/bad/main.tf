resource "local_file" "b" {
  filename = "b.txt"
  content  = "a"
}
