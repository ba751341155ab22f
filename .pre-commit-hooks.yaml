- id: tfwrap
  name: tfwrap check
  description: Checks every root module against the release that it runs on.
  entry: tfwrap check --recursive
  language: python
  files: '\.(tf|tofu|tfvars|tfbackend)(\.json)?$|(^|/)(\.(terraform|opentofu)-version|\.tool-versions|\.?mise[\w.]*\.(toml|lock)|\.tfswitch(rc|\.toml)|\.tfwrap\.(toml|lock)|(terragrunt|root)\.hcl)$'
  pass_filenames: false
