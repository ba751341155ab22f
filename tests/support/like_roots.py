"""Roots with two providers and two modules of many versions each, and a binary that counts its runs."""

import shlex

from tests.support import binaries
from tests.support.files import write_files
from tests.support.mirror import PLATFORM
from tests.support.registries import real_provider

VERSIONS = [f"1.{minor}.0" for minor in range(24)]
HALFWAY, RENAMED_IN = "1.12.0", "1.8.0"
_PROVIDERS = {"null": "3.2.4", "random": "3.8.1"}


def root_file(version):
    return f"""\
terraform {{
  required_providers {{
    null   = {{ source = "hashicorp/null", version = "{version}" }}
    random = {{ source = "hashicorp/random", version = "{version}" }}
  }}
}}

resource "null_resource" "a" {{}}
resource "random_id" "a" {{ byte_length = 2 }}

module "renames" {{
  source  = "acme/renames/aws"
  version = "{version}"
  size    = "small"
}}

module "replaces" {{
  source  = "acme/replaces/aws"
  version = "{version}"
}}
"""


def publish(registry):
    """One module renames an input, and the other replaces its object halfway. No two versions have the same code."""
    for index, version in enumerate(VERSIONS):
        for name, real in _PROVIDERS.items():
            registry.add_provider(f"hashicorp/{name}", version, real_provider(name, real), [PLATFORM])
        own = f'output "version" {{ value = "{version}" }}\n'
        name = "size" if index < VERSIONS.index(RENAMED_IN) else "instance_size"
        renames = f'variable "{name}" {{}}\nresource "terraform_data" "a" {{ input = var.{name} }}\n'
        value = "one" if index < VERSIONS.index(HALFWAY) else "two"
        replaces = f'resource "terraform_data" "a" {{ triggers_replace = "{value}" }}\n'
        registry.add_module("acme/renames/aws", version, {"main.tf": renames + own})
        registry.add_module("acme/replaces/aws", version, {"main.tf": replaces + own})


def counting_binary(home, release, log):
    """Gives tfwrap a release that notes each of its commands in `log`."""
    script = f'#!/bin/sh\necho "$1" >> {shlex.quote(str(log))}\nexec {binaries.real(release)} "$@"\n'
    folder = write_files(home / ".tfenv/versions" / release, {"terraform": script})
    (folder / "terraform").chmod(0o755)


def plans_and_runs(log):
    """Empties the log."""
    commands = log.read_text().splitlines()
    log.unlink()
    return commands.count("plan"), len(commands)
