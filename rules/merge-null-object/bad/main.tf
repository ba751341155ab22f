variable "tags" {
  type    = object({ team = string })
  default = null
}

output "encoded" {
  value = merge(var.tags)
}
