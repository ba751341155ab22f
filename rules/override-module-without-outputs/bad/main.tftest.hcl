override_module {
  target = module.app
}

run "plans" {
  command = plan
}
