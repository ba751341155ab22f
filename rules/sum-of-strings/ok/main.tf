variable "sizes" {
  type    = list(number)
  default = ["10", "20"]
}

output "total" {
  value = sum(var.sizes)
}
