data "local_file" "settings" {
  filename = "main.tf"
}
