module "app" {
  source = "./app"
}

output "address" {
  value = try(module.app.address, null)
}
