# .github/dependabot.yml. It has no setting that merges: the job `merge` in github-rehearse.yml does that.
version: 2
updates:
  - package-ecosystem: terraform
    directories: ["/", "/**/*"]
    schedule:
      interval: weekly
