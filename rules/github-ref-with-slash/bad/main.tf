module "network" {
  source = "github.com/example/network?ref=release/2"
}
