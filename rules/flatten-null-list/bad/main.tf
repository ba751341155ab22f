variable "extra" {
  type    = list(string)
  default = null
}

output "names" {
  value = flatten([["web"], var.extra])
}
