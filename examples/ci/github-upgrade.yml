# Opens one pull request a week with the upgrades that a rehearsal allows, and fails if one is held back.
#
# In Settings > Actions > General > Workflow permissions, turn on "Allow GitHub Actions to create and approve pull
# requests"; an organization must allow it first. No ruleset may forbid a force push to the branch tfwrap/upgrade.
# Your checks do not start by themselves on a pull request that is opened with github.token. If they are required,
# give the token of a GitHub App to the checkout and to GH_TOKEN.
name: upgrade
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
concurrency: tfwrap-upgrade
jobs:
  upgrade:
    runs-on: ubuntu-latest
    env:
      # A root with no exact pin and no lock has no release to move, so it is an error.
      TFWRAP_FROZEN: "true"
    steps:
      - uses: actions/checkout@v6
      - uses: OWNER/tfwrap@REF
        with:
          directory: ""
      # Sign in to your cloud here, with a role that can only read. Without one, no plan can be made, and a root that
      # has a state is held back unless you add --allow-validate below.
      - name: Rehearse, and open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # A root that cannot move is in the report, and holds up none of the others.
          status=0
          body=$RUNNER_TEMP/body.md
          env -u GH_TOKEN tfwrap upgrade --all --recursive --minor --bump --leave-behind --fail-if-held \
            --format markdown > "$body" || status=$?
          cat "$body" >> "${GITHUB_STEP_SUMMARY:-/dev/stdout}"
          # A root that is left behind has a new pin. No other new file is committed.
          git ls-files -z --others --exclude-standard '*.terraform-version' '*.opentofu-version' '*.tfwrap.lock' |
            git --literal-pathspecs add --pathspec-from-file=- --pathspec-file-nul
          if ! git diff --quiet HEAD; then
            git switch -C tfwrap/upgrade
            git -c user.name=tfwrap -c user.email=tfwrap@users.noreply.github.com commit -am "Upgrade Terraform"
            git push --force origin tfwrap/upgrade
            if [ -n "$(gh pr list --head tfwrap/upgrade --json number --jq '.[].number')" ]; then
              gh pr edit tfwrap/upgrade --body-file "$body"
            else
              gh pr create --head tfwrap/upgrade --title "Upgrade Terraform" --body-file "$body"
            fi
          fi
          case $status in
            0) ;;
            3) echo "::error title=tfwrap::An upgrade is held back. The job's summary says why." ;;
            *) echo "::error title=tfwrap::Some roots could not be upgraded. The job's summary says why." ;;
          esac
          exit "$status"
