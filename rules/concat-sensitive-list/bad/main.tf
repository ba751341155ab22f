variable "keys" {
  type      = list(string)
  default   = ["a"]
  sensitive = true
}

output "keys" {
  value     = concat(["b"], var.keys)
  sensitive = true
}
