resource "helm_release" "app" {
  name  = "example"
  chart = "./chart"
  set_list {
    name  = "hosts"
    value = compact(["example.com", ""])
  }
}
