# For a repository of modules. It fails if one needs a newer release or provider than its constraints say.
# It runs only `validate`, so it needs no credentials and works for a fork's pull request too.
name: lower-bounds
on: [pull_request, merge_group]
permissions:
  contents: read
jobs:
  lower-bounds:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: OWNER/tfwrap@REF
        with:
          directory: ""
      - name: Try the oldest versions that the constraints allow
        run: tfwrap lower-bounds --recursive --format github
