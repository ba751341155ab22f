name: upgrade
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
jobs:
  upgrade:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/tfwrap@REF
        with:
          directory: ""
      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # A root that cannot move is in the report, and holds up none of the others.
          status=0
          tfwrap upgrade --recursive --minor --format markdown > "$RUNNER_TEMP/body.md" || status=$?
          if ! git diff --quiet; then
            git switch -C tfwrap/upgrade
            git -c user.name=tfwrap -c user.email=tfwrap@users.noreply.github.com commit -am "Upgrade Terraform"
            git push --force origin tfwrap/upgrade
            if [ -n "$(gh pr list --head tfwrap/upgrade --json number --jq '.[].number')" ]; then
              gh pr edit tfwrap/upgrade --body-file "$RUNNER_TEMP/body.md"
            else
              gh pr create --head tfwrap/upgrade --title "Upgrade Terraform" --body-file "$RUNNER_TEMP/body.md"
            fi
          fi
          exit "$status"
