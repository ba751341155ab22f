- id: tfwrap
  name: tfwrap check
  description: Checks every root module against the release that it runs on.
  entry: tfwrap check --recursive
  language: python
  files: '\.(tf|tofu|tfvars|tfbackend)(\.json)?$|(^|/)(\.(terraform|opentofu)-version|\.tool-versions|\.?mise[\w.]*\.(toml|lock)|\.tfswitch(rc|\.toml)|\.tfwrap\.(toml|lock)|(terragrunt|root)\.hcl)$'
  pass_filenames: false
- id: tfwrap-lower-bounds
  name: tfwrap lower-bounds
  description: Validates every module on the oldest release and providers that its constraints allow.
  entry: tfwrap lower-bounds --recursive
  language: python
  files: '\.(tf|tofu)(\.json)?$'
  pass_filenames: false
