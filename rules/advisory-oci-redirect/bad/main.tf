module "network" {
  source = "oci://127.0.0.1/network"
}
