override_module {
  target  = module.app
  outputs = {}
}

run "plans" {
  command = plan
}
