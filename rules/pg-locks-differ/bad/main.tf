terraform {
  backend "pg" {
    schema_name = "app"
  }
}
