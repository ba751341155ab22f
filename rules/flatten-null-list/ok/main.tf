variable "extra" {
  type    = list(string)
  default = []
}

output "names" {
  value = flatten([["web"], var.extra])
}
