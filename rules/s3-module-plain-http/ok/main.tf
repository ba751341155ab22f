module "network" {
  source = "s3::https://objects.example.com/modules/network.zip"
}
