resource "random_pet" "cluster" {}

provider "helm" {
  kubernetes = { host = random_pet.cluster.id }
}

data "helm_template" "this" {
  name  = "example"
  chart = "./chart"
}
