module "app" {
  source = "./app"
  count  = 1
}

output "names" {
  value = module.app[*].name
}
