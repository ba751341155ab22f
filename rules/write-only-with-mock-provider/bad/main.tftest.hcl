mock_provider "aws" {}

run "applies" {}
