variable "site" {
  type = object({
    cache = optional(object({
      seconds = optional(number)
    }))
  })
}

output "cached" {
  value = var.site.cache != null
}
