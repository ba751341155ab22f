variable "zones" {
  type    = list(string)
  default = ["a", "b"]
}

output "pairs" {
  value = setproduct(var.zones, ["web", "db"])
}
