variable "zones" {
  type    = list(string)
  default = ["a", "b"]
}

output "last" {
  value = element(var.zones, -1)
}
