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
