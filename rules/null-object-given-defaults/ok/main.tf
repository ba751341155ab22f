variable "site" {
  type = object({
    cache = optional(object({
      seconds = optional(number)
    }))
  })
  default = {}
}

output "cached" {
  value = var.site.cache != null
}
