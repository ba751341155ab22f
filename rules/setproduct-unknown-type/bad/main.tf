variable "zones" {
  type    = list(string)
  default = ["a", "b"]
}

output "pairs" {
  value = setproduct([for zone in var.zones : upper(zone)], ["web", "db"])
}
