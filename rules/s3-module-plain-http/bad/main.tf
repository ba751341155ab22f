module "network" {
  source = "s3::http://127.0.0.1:9000/modules/network.zip"
}
