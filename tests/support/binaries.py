"""The real programs that scripts/get-tools installed."""

import os
import re
from functools import cache
from pathlib import Path

from tfwrap.base.tools import BY_NAME
from tfwrap.base.versions import parse_version

CHECKOUT = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ.get("TFWRAP_TEST_TOOLS") or CHECKOUT / ".tools")
# Collecting garbage, idle threads and a key for each provider take up to half of a short run, and change no result.
QUICKER = {"GOGC": "800", "GOMAXPROCS": "1", "TF_DISABLE_PLUGIN_TLS": "1"}


@cache
def installed():
    """{(tool, version): path}, oldest first."""
    found = {}
    for folder in TOOLS.glob("*-[0-9]*"):
        name, _, number = folder.name.rpartition("-")
        if name in BY_NAME and (path := folder / "bin" / BY_NAME[name].command).exists():
            found[BY_NAME[name], parse_version(number)] = path
    return dict(sorted(found.items()))


def missing(what):
    import pytest

    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed; scripts/test installs it")


def real(release):
    """The binary for "1.9.8" or "tofu 1.11.5"."""
    name, _, number = release.rpartition(" ")
    return installed().get((BY_NAME[name or "terraform"], parse_version(number))) or missing(release)


def program(name):
    return next(TOOLS.glob(f"*/bin/{name}"), None) or missing(name)


def earlier_terragrunt(version):
    return next(TOOLS.glob(f"earlier/terragrunt-{version}/bin/terragrunt"), None) or missing(f"Terragrunt {version}")


def environment(home, binary=None, tuning=QUICKER):
    """Providers come from the local mirror, and nothing is looked for anywhere else."""
    legacy = {}
    if re.search(r"\b0\.1[12]\.", str(binary)):  # these know no mirrors, and would ask the registry
        plugins = Path(home, ".terraform.d", "plugins")
        if not plugins.exists():
            plugins.parent.mkdir(parents=True, exist_ok=True)
            plugins.symlink_to(TOOLS / "terraform-provider-null-2.1.2" / "bin")
        legacy = {"TF_CLI_ARGS_init": "-get-plugins=false"}
    return {
        **legacy,
        **tuning,
        "PATH": os.defpath,
        "HOME": str(home),
        "CHECKPOINT_DISABLE": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "TF_CLI_CONFIG_FILE": str(TOOLS / "cli.tfrc"),
    }
