variable "unused" { default = "" }
