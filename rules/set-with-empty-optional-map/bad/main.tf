variable "groups" {
  type    = set(object({ name = string, rules = optional(map(object({ port = optional(number) })), {}) }))
  default = [{ name = "a" }, { name = "b", rules = { web = { port = 80 } } }, { name = "c", rules = {} }]
}
