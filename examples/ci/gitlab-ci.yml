# Bake the releases that you use into the image. Any other is downloaded and verified in each job.
# Do not cache tfwrap's home: GitLab caches only inside the checkout, where a merge request could replace a binary.
plan:
  image:
    name: $CI_REGISTRY_IMAGE/tfwrap # built from the Dockerfile
    entrypoint: [""]
  variables:
    TFWRAP_FROZEN: if-locked
  script:
    - tfwrap check --recursive
    - terraform init
    - terraform plan

# Rehearses each merge request that moves a version. Turn on "Pipelines must succeed".
#
# It runs the merge request's providers, so give it credentials that can only read. Do not protect those variables: a
# merge request gets a protected one only if both its branches are protected. Do not protect renovate/* either, since
# Renovate updates its branches by force.
#
# A fork's pipeline that a member starts in this project would run the fork's code with those credentials. So turn off
# the project's setting ci_allow_fork_pipelines_to_run_in_parent_project, which only the API can change.
#
# If you use Terragrunt, add it to the image.
#
# To accept an intended difference, add the label that the job names, and run a new pipeline.
rehearse:
  image:
    name: $CI_REGISTRY_IMAGE/tfwrap
    entrypoint: [""]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
  script:
    - |
      status=0
      tfwrap rehearse --base "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}" || status=$?
      label=$(printf 'accept-%.8s' "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}")
      case $status:,$CI_MERGE_REQUEST_LABELS, in
        0:*) ;;
        [13]:*,$label,*) echo "The label $label accepts this." ;;
        [13]:*) echo "To accept this, add the label $label." && exit "$status" ;;
        *) exit "$status" ;;
      esac
