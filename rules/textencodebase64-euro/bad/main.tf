output "encoded" {
  value = textencodebase64("€", "GB18030")
}
