# Atlantis's `init`, `plan` and `apply` steps use its own binaries, so these are `run` steps.
repos:
  - id: /.*/
    workflow: tfwrap
workflows:
  tfwrap:
    plan:
      steps:
        - run: tfwrap terraform init -input=false -no-color
        - run: tfwrap terraform workspace select "$WORKSPACE" || tfwrap terraform workspace new "$WORKSPACE"
        - run: tfwrap terraform plan -input=false -no-color -out "$PLANFILE"
    apply:
      steps:
        - run: tfwrap terraform apply -no-color "$PLANFILE"
