variable "size" {
  default = 2.5
}

output "sizes" {
  value = [floor(var.size), var.size]
}
