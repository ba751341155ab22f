module "network" {
  source = "./network"
}

resource "terraform_data" "host" {
  count = 30
  input = templatefile("${path.module}/host.tftpl", {
    index = count.index
    zone  = module.network.location
    token = sensitive("t")
  })
}
