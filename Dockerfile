# A drop-in for hashicorp/terraform: docker run --rm -v "$PWD:/work" IMAGE plan
FROM python:3.12-slim-bookworm

# Releases to bake in, such as "1.9.8 1.15.5". Any other is downloaded and verified on first use.
ARG TERRAFORM_VERSIONS=""
ARG OPENTOFU_VERSIONS=""

RUN --mount=type=bind,target=/src /src/scripts/build-image /src

# It runs as root, as hashicorp/terraform does, so that bind mounts and /root/.aws work. Any `--user` works too.
ENV PATH=/opt/tfwrap/bin:$PATH TFWRAP_HOME=/opt/tfwrap
WORKDIR /work
ENTRYPOINT ["/bin/terraform"]
