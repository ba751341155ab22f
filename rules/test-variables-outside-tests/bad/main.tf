variable "stage" {
  default = "production"
}

output "stage" {
  value = var.stage
}
