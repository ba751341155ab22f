mock_provider "kubernetes" {}

run "applies" {}
