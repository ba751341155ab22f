output "encoded" {
  value = timeadd("2020-01-02T03:04:05Z", "1h")
}
