variable "settings" {}
