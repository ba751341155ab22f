module "network" {
  source = "s3::https://127.0.0.1:9000/modules/network.zip"
}
