module "server" {
  source = "./server"
}

output "address" {
  value = { host = module.server.host, port = 443 }
}
