name: plan
on: pull_request
permissions:
  contents: read
jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: OWNER/tfwrap@REF
      - run: tfwrap check --recursive --format github
      - run: terraform init && terraform plan
