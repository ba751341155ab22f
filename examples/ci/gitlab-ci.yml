plan:
  image:
    name: $CI_REGISTRY_IMAGE/tfwrap # built from the Dockerfile
    entrypoint: [""]
  variables:
    TFWRAP_HOME: $CI_PROJECT_DIR/.tfwrap
  cache:
    key: tfwrap
    paths: [.tfwrap/versions]
  script:
    - tfwrap check --recursive
    - terraform init
    - terraform plan
