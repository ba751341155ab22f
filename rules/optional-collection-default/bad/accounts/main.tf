variable "users" {
  type = list(object({ groups = optional(list(string), []) }))
}
