module "network" {
  source = "https://0.0.0.0:PORT/module.zip"
}
