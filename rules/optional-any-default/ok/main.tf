variable "jobs" {
  type = list(object({ settings = optional(map(number), {}) }))
}
