module "app" {
  source = "./app"
  count  = 0
}

output "names" {
  value = module.app[*].name
}
