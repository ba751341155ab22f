module "network" {
  source = "s3::http://objects.example.com/modules/network.zip"
}
