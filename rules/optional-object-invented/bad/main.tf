variable "site" {
  type = object({
    cache = optional(object({
      seconds = optional(number, 60)
    }))
  })
}

output "cached" {
  value = var.site.cache != null
}
