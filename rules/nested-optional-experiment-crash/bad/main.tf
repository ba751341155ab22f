terraform {
  experiments = [module_variable_optional_attrs]
}

variable "teams" {
  type = list(object({
    members = optional(list(object({ name = string, role = optional(string) })))
  }))
  default = [{}, { members = [{ name = "a", role = "b" }] }]
}
