variable "jobs" {
  type = list(object({ settings = optional(list(map(number)), []) }))
}
