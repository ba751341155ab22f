locals {
  pattern = "$${suffix}"
}

output "name" {
  value = templatestring(local.pattern, { suffix = "" })
}
