run "applies" {}
