variable "tags" {
  type    = object({ team = string })
  default = { team = "a" }
}

output "encoded" {
  value = merge(var.tags)
}
