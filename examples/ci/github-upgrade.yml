# Opens one pull request a week with the upgrades that a rehearsal allows, and fails if one is held back.
#
# The job `rehearse` runs new providers, so it holds no token that can write. It hands a patch to the job `propose`,
# which runs nothing from the repository and does not trust that patch.
#
# In Settings > Actions > General > Workflow permissions, turn on "Allow GitHub Actions to create and approve pull
# requests"; an organization must allow it first. No ruleset may forbid a force push to the branch tfwrap/upgrade.
# Your checks do not start by themselves on a pull request that is opened with github.token. If they are required,
# give the token of a GitHub App to the checkout and to GH_TOKEN, in `propose` only.
name: upgrade
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions: {}
concurrency: tfwrap-upgrade
jobs:
  rehearse:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      # id-token: write # if you sign in to your cloud by OIDC
    env:
      # A root with no exact pin and no lock has no release to move, so it is an error.
      TFWRAP_FROZEN: "true"
    outputs:
      changed: ${{ steps.upgrade.outputs.changed }}
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: recursive
          persist-credentials: false
      - if: hashFiles('**/terragrunt.hcl', '**/terragrunt.hcl.json', '**/terragrunt.stack.hcl') != ''
        uses: gruntwork-io/terragrunt-action@v3
        with:
          tg_version: "1.0.6" # the one that you use
          tf_path: terraform
      - uses: OWNER/tfwrap@REF
        with:
          directory: ""
      # Sign in to your cloud here, with a role that can only read. Without one, no plan can be made, and a root that
      # has a state is held back unless you add --allow-validate below.
      - name: Rehearse the upgrades
        id: upgrade
        run: |
          # A root that cannot move is in the report, and holds up none of the others.
          status=0
          out=$RUNNER_TEMP/upgrade
          mkdir "$out"
          tfwrap upgrade --all --recursive --minor --bump --leave-behind --fail-if-held \
            --format markdown > "$out/body.md" || status=$?
          cat "$out/body.md" >> "$GITHUB_STEP_SUMMARY"
          # A root that is left behind has a new pin. No other new file is committed.
          git ls-files -z --others --exclude-standard '*.terraform-version' '*.opentofu-version' '*.tfwrap.lock' |
            git --literal-pathspecs add --pathspec-from-file=- --pathspec-file-nul
          git diff --ignore-submodules HEAD > "$out/patch"
          if [ -s "$out/patch" ]; then echo changed=true >> "$GITHUB_OUTPUT"; fi
          case $status in
            0) ;;
            3) echo "::error title=tfwrap::An upgrade is held back. The job's summary says why." ;;
            *) echo "::error title=tfwrap::Some roots could not be upgraded. The job's summary says why." ;;
          esac
          exit "$status"
      - if: ${{ !cancelled() && steps.upgrade.outputs.changed == 'true' }}
        uses: actions/upload-artifact@v6
        with:
          name: upgrade
          path: ${{ runner.temp }}/upgrade
          retention-days: 1

  propose:
    needs: rehearse
    if: ${{ !cancelled() && needs.rehearse.outputs.changed == 'true' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v7
        with:
          name: upgrade
          path: ${{ runner.temp }}/upgrade
      - name: Check the patch, and open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
          # The files that the patch may add or edit. Add any other in which you keep a version.
          ALLOWED: >-
            \.(tf|tofu|tfvars|hcl)(\.json)?|\.(terraform|opentofu)-version|\.tool-versions|\.tfswitch(rc|\.toml)|mise[^/]*\.(toml|lock)|\.tfwrap\.lock
        run: |
          git apply --cached "$RUNNER_TEMP/upgrade/patch"
          git -c core.quotePath=false diff --cached --raw --no-renames > "$RUNNER_TEMP/files"
          if grep -qavE "^:(000000 100644|100644 100644|100755 100755) .*($ALLOWED)\$" "$RUNNER_TEMP/files"; then
            echo "::error title=tfwrap::The patch does more than edit the files that hold versions, so it was not pushed."
            exit 1
          fi
          git -c user.name=tfwrap -c user.email=tfwrap@users.noreply.github.com commit -qm "Upgrade Terraform"
          git push --force origin HEAD:refs/heads/tfwrap/upgrade
          body=$RUNNER_TEMP/upgrade/body.md
          if [ -n "$(gh pr list --head tfwrap/upgrade --json number --jq '.[].number')" ]; then
            gh pr edit tfwrap/upgrade --body-file "$body"
          else
            gh pr create --head tfwrap/upgrade --title "Upgrade Terraform" --body-file "$body"
          fi
