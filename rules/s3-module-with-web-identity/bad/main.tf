module "network" {
  source = "s3::https://s3.amazonaws.com/modules/network.zip"
}
