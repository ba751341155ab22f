variable "sizes" {
  type    = list(string)
  default = ["10", "20"]
}

output "total" {
  value = sum(var.sizes)
}
