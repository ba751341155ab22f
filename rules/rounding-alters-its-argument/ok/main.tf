variable "size" {
  default = 2.5
}

output "sizes" {
  value = [floor(var.size + 0), var.size]
}
