# Rehearses each pull request that moves a version. Make the job `rehearse` a required check. Give it no `if` and no
# `paths`: a job that is skipped counts as passed, and a workflow that is filtered out never reports.
#
# A rehearsal runs the pull request's providers, so this must stay on `pull_request`, where a fork gets no secrets.
# Never use `pull_request_target`, and leave "Send secrets to workflows from fork pull requests" off.
#
# To accept an intended difference, add the label `accept-difference`. Only the run that the label starts is accepted,
# so after a later push, take the label off and add it again. Leave it on while the pull request is in a merge queue.
name: rehearse
on:
  pull_request:
    types: [opened, reopened, synchronize, labeled]
  merge_group:
permissions:
  contents: read
  pull-requests: read
  # id-token: write # if you sign in to your cloud by OIDC
concurrency:
  # Only a push may cancel a run, because Renovate never merges a commit that has a cancelled one. Any other run has a
  # group of its own: GitHub also cancels a run that is still waiting in a group.
  group: >-
    rehearse-${{ contains(fromJSON('["opened", "synchronize"]'), github.event.action) && github.ref || github.run_id }}
  cancel-in-progress: true
jobs:
  rehearse:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # the base, and the commits that its submodules were at
          submodules: recursive # a private one needs a `token` or an `ssh-key` that can read it
          persist-credentials: false
      - if: hashFiles('**/terragrunt.hcl', '**/terragrunt.hcl.json', '**/terragrunt.stack.hcl') != ''
        uses: gruntwork-io/terragrunt-action@v3
        with:
          tg_version: "1.0.6" # the one that you use
          tf_path: terraform
      - uses: OWNER/tfwrap@REF
        with:
          directory: ""
      - name: Look for the label of a pull request in the merge queue
        id: queued
        if: github.event_name == 'merge_group'
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: ${{ github.event.merge_group.head_ref }}
        run: |
          number=${BRANCH##*/pr-}
          accepted=$(gh pr view "${number%%-*}" --json labels --jq 'any(.labels[]; .name == "accept-difference")')
          echo "accepted=$accepted" >> "$GITHUB_OUTPUT"
      - name: Rehearse
        env:
          # Credentials that can only read. A run that Dependabot starts gets none of the Actions secrets, so store
          # these under the same names in Settings > Secrets and variables > Dependabot too.
          AWS_ACCESS_KEY_ID: ${{ secrets.PLAN_AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.PLAN_AWS_SECRET_ACCESS_KEY }}
          BASE: ${{ github.event.merge_group.base_sha || 'HEAD^1' }}
          ACCEPTED: >-
            ${{ steps.queued.outputs.accepted == 'true' ||
            (github.event.label.name == 'accept-difference' && github.event.sender.type == 'User') }}
        run: |
          status=0
          tfwrap rehearse --base "$BASE" --format github || status=$?
          case $ACCEPTED,$status in
            true,1 | true,3) echo "::notice title=tfwrap::The label accept-difference accepts this." ;;
            *) exit "$status" ;;
          esac

  # Only for Dependabot; Renovate merges by itself. It needs "Allow auto-merge", and runs none of the pull request's code.
  #
  # A merge with github.token starts no workflow, so an apply on `push` would not run, and nor would a merge queue's
  # checks. It therefore uses a GitHub App that may write contents and pull requests. Store the App's ID and its key as
  # Dependabot secrets.
  merge:
    needs: rehearse
    if: >-
      github.event.pull_request.user.login == 'dependabot[bot]' && github.actor == 'dependabot[bot]' &&
      (startsWith(github.head_ref, 'dependabot/terraform/') || startsWith(github.head_ref, 'dependabot/opentofu/'))
    runs-on: ubuntu-latest
    permissions: {}
    steps:
      - id: app
        uses: actions/create-github-app-token@v3
        with:
          app-id: ${{ secrets.TFWRAP_APP_ID }}
          private-key: ${{ secrets.TFWRAP_APP_KEY }}
      - env:
          GH_TOKEN: ${{ steps.app.outputs.token }}
          URL: ${{ github.event.pull_request.html_url }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: gh pr merge --auto --squash --match-head-commit "$COMMIT" "$URL"
