# Rehearses each pull request that moves a version. Make the job `rehearse` a required check. Give it no `if` and no
# `paths`: a job that is skipped counts as passed, and a workflow that is filtered out never reports.
#
# A rehearsal runs the pull request's providers, so this must stay on `pull_request`, where a fork gets no secrets.
# Never use `pull_request_target`, and leave "Send secrets to workflows from fork pull requests" off.
#
# To accept an intended difference, add the label `accept-difference`. Only the run that the label starts is accepted,
# so after a later push, take the label off and add it again.
name: rehearse
on:
  pull_request:
    types: [opened, reopened, synchronize, labeled]
permissions:
  contents: read
concurrency:
  group: rehearse-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  rehearse:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2 # the merge commit, and the base, which is its first parent
          persist-credentials: false
      - uses: OWNER/tfwrap@REF
        with:
          directory: ""
      - name: Rehearse
        env:
          # Credentials that can only read. A run that Dependabot starts gets none of the Actions secrets, so store
          # these under the same names in Settings > Secrets and variables > Dependabot too.
          AWS_ACCESS_KEY_ID: ${{ secrets.PLAN_AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.PLAN_AWS_SECRET_ACCESS_KEY }}
          ACCEPTED: ${{ github.event.label.name == 'accept-difference' && github.event.sender.type == 'User' }}
        run: |
          status=0
          tfwrap rehearse --base HEAD^1 --format github || status=$?
          case $ACCEPTED,$status in
            true,1 | true,3) echo "::notice title=tfwrap::$GITHUB_ACTOR has accepted this." ;;
            *) exit "$status" ;;
          esac

  # Only for Dependabot; Renovate merges by itself. It needs "Allow auto-merge", and runs none of the pull request's code.
  merge:
    needs: rehearse
    if: >-
      github.event.pull_request.user.login == 'dependabot[bot]' && github.actor == 'dependabot[bot]' &&
      startsWith(github.head_ref, 'dependabot/terraform/')
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
          URL: ${{ github.event.pull_request.html_url }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: gh pr merge --auto --squash --match-head-commit "$COMMIT" "$URL"
