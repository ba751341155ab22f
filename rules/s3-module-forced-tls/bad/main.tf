module "network" {
  source = "s3::http://0.0.0.0:PORT/modules/network.zip?aws_access_key_id=example&aws_access_key_secret=example"
}
