provider "null" {
  alias    = "zone"
  for_each = toset(["east", "west"])
}
