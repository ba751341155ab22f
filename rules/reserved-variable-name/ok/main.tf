variable "instances" {
  default = 1
}
