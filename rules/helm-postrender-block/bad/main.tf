resource "helm_release" "app" {
  name  = "example"
  chart = "./chart"

  postrender {
    binary_path = "cat"
    args        = ["-"]
  }
}
