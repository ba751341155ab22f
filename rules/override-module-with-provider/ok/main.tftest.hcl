override_module {
  target = module.network
}

run "applies" {}
