provider "helm" {
  kubernetes = { host = "https://cluster.example.com" }
}

data "helm_template" "this" {
  name  = "example"
  chart = "./chart"
}
