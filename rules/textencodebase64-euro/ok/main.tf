output "encoded" {
  value = textencodebase64("€", "UTF-8")
}
