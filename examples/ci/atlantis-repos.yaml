# Atlantis's built-in steps use its own binaries. `atlantis-tfwrap`, on the server's PATH, does what each of them does.
repos:
  - id: /.*/
    workflow: tfwrap
workflows:
  tfwrap:
    plan:
      steps:
        - run: atlantis-tfwrap init
        - run: atlantis-tfwrap plan
    apply:
      steps:
        - run: atlantis-tfwrap apply
    policy_check:
      steps:
        - run: atlantis-tfwrap show
        - policy_check
    import:
      steps:
        - run: atlantis-tfwrap init
        - run: atlantis-tfwrap import
    state_rm:
      steps:
        - run: atlantis-tfwrap init
        - run: atlantis-tfwrap state-rm
