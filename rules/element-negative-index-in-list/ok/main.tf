variable "zones" {
  type    = list(string)
  default = ["a", "b"]
}

output "last" {
  value = element(var.zones, length(var.zones) - 1)
}
