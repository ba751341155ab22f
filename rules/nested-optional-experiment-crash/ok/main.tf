terraform {
  experiments = [module_variable_optional_attrs]
}

variable "teams" {
  type = list(object({
    members = optional(list(object({ name = string, role = string })))
  }))
  default = [{}, { members = [{ name = "a", role = "b" }] }]
}
