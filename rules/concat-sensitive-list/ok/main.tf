variable "keys" {
  type      = list(string)
  default   = ["a"]
  sensitive = true
}

output "keys" {
  value     = concat(tolist(["b"]), var.keys)
  sensitive = true
}
