override_module {
  target  = module.pool
  outputs = { size = 1 }
}

run "applies" {}
