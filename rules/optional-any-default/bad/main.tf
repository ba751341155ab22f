variable "jobs" {
  type = list(object({ settings = optional(any, {}) }))
}
