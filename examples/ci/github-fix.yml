# Mends a bot's pull request: it brings the module lock up to date, which no bot does, and makes the edits that the new
# versions need. Use it beside github-rehearse.yml, which then judges the new commit.
#
# The job `fix` runs the new providers, so it holds no token that can write. It hands a patch to the job `push`, which
# runs nothing from the repository and does not trust that patch. A pull request may still merge by itself after a
# change to the lock. After any other edit, a person must read it and merge it.
#
# A push with github.token starts no checks, so `push` uses a GitHub App that may write contents and pull requests.
# Store its ID and its key as Actions secrets, and as Dependabot secrets if you use Dependabot.
name: fix
on: pull_request # never pull_request_target
permissions: {}
jobs:
  fix:
    # The push below has another actor, so it does not start this again. If you host Renovate, name its account here.
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository &&
      (github.actor == 'renovate[bot]' || github.actor == 'dependabot[bot]')
    runs-on: ubuntu-latest
    permissions:
      contents: read
      # id-token: write # if you sign in to your cloud by OIDC
    outputs:
      changed: ${{ steps.fix.outputs.changed }}
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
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
      - name: Mend the bump
        id: fix
        env:
          # Credentials that can only read, as in github-rehearse.yml.
          AWS_ACCESS_KEY_ID: ${{ secrets.PLAN_AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.PLAN_AWS_SECRET_ACCESS_KEY }}
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          # The verdict is for the required check to give. A lock is worth pushing even if the plans differ.
          status=0
          tfwrap rehearse --fix --base "$BASE" --format github || status=$?
          case $status in 0 | 1 | 3) ;; *) exit "$status" ;; esac
          # A new file may hold `moved` blocks.
          git ls-files -z --others --exclude-standard '*.tf' '*.tofu' '*.tfwrap.lock' |
            git --literal-pathspecs add --pathspec-from-file=- --pathspec-file-nul
          mkdir "$RUNNER_TEMP/fix"
          git diff --ignore-submodules HEAD > "$RUNNER_TEMP/fix/patch"
          if [ -s "$RUNNER_TEMP/fix/patch" ]; then echo changed=true >> "$GITHUB_OUTPUT"; fi
      - if: steps.fix.outputs.changed == 'true'
        uses: actions/upload-artifact@v6
        with:
          name: fix
          path: ${{ runner.temp }}/fix
          retention-days: 1

  push:
    needs: fix
    if: needs.fix.outputs.changed == 'true'
    runs-on: ubuntu-latest
    steps:
      - id: app
        uses: actions/create-github-app-token@v3
        with:
          app-id: ${{ secrets.TFWRAP_APP_ID }}
          private-key: ${{ secrets.TFWRAP_APP_KEY }}
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          token: ${{ steps.app.outputs.token }}
      - uses: actions/download-artifact@v7
        with:
          name: fix
          path: ${{ runner.temp }}/fix
      - name: Check the patch, and push it
        env:
          GH_TOKEN: ${{ steps.app.outputs.token }}
          URL: ${{ github.event.pull_request.html_url }}
          BRANCH: ${{ github.head_ref }}
          # The files that the patch may add or edit. Never add .tfwrap.toml, which can accept a difference.
          ALLOWED: \.(tf|tofu|tfvars|hcl)(\.json)?|\.tfwrap\.lock
        run: |
          git apply --cached "$RUNNER_TEMP/fix/patch"
          git -c core.quotePath=false diff --cached --raw --no-renames > "$RUNNER_TEMP/files"
          if grep -qavE "^:(000000 100644|100644 100644|100755 100755) .*($ALLOWED)\$" "$RUNNER_TEMP/files"; then
            echo "::error title=tfwrap::The patch does more than edit the configuration, so it was not pushed."
            exit 1
          fi
          if grep -qavE '[[:space:]/]\.tfwrap\.lock$' "$RUNNER_TEMP/files"; then
            # Renovate does not merge a branch that another author has changed.
            author=tfwrap subject="Make the edits that the new versions need"
            if [ -n "$(gh pr view "$URL" --json autoMergeRequest --jq '.autoMergeRequest // empty')" ]; then
              gh pr merge --disable-auto "$URL"
            fi
          else
            # renovate.json has this author in gitIgnoredAuthors.
            author=tfwrap-lock subject="Bring the module lock up to date"
          fi
          bump=$(git rev-parse HEAD)
          git -c user.name=tfwrap -c "user.email=$author@users.noreply.github.com" commit -qm "$subject"
          git push --force-with-lease="refs/heads/$BRANCH:$bump" origin "HEAD:refs/heads/$BRANCH"
