variable "site" {
  type = object({
    cache = optional(object({
      seconds = optional(number, 60)
    }))
  })
  default = {}
}

output "cached" {
  value = var.site.cache != null
}
