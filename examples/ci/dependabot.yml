# .github/dependabot.yml. It has no setting that merges: the job `merge` in github-rehearse.yml does that.
version: 2
updates:
  - package-ecosystem: terraform # or opentofu, which has its own registry and its own entries in the lock
    directories: ["/", "/**/*"]
    schedule:
      interval: weekly
