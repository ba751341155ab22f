resource "local_file" "settings" {
  filename = "settings.txt"
  content  = "example"
}
