"""The versions of each provider that can be had, where they are installed, and which of them a rule is run on."""

import subprocess
import threading
import tomllib
from functools import cache
from pathlib import Path

from tests.support import binaries
from tests.support.rule_fixtures import catalogue
from tfwrap.base.versions import parse_version, within

INSTALLED = binaries.TOOLS / "provider-versions"  # apart from the mirror, where `init` would take the newest
_installing = threading.Lock()


@cache
def obtainable(source):
    """Oldest first."""
    unbuilt = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())[source]
    return [version for version in reversed(catalogue().versions_of(source)) if str(version) not in unbuilt]


def subject_of(rule):
    """A built-in rule's one provider, and its affected versions."""
    [(source, ranges)] = rule.providers.items()
    return source, ranges


def first_and_last_of_each_stretch(versions, ranges):
    """The versions on either side of each edge of the ranges, and an end of the list that is in them."""
    sides = [within(version, ranges) for version in versions]
    before, after = [False, *sides], [*sides[1:], False]
    return [version for n, version in enumerate(versions) if not before[n] == sides[n] == after[n]]


def edge_versions(rule):
    """The edges of a rule's ranges, or the nearest versions that can be had."""
    source, ranges = subject_of(rule)
    return first_and_last_of_each_stretch(obtainable(source), ranges)


def _package(source):
    return f"terraform-provider-{source.partition('/')[2]}"


def find(source, version, folders=()):
    """The provider's program, in a folder laid out as .tools is. None if it is in none."""
    package = _package(source)
    for folder in (*folders, binaries.TOOLS, INSTALLED):
        for path in Path(folder, f"{package}-{version}").rglob(f"{package}*"):
            if path.is_file() and path.suffix != ".json":
                return path
    return None


def install(source, version, folders=()):
    with _installing:
        if not find(source, version, folders):
            package = _package(source)
            options = ["-c", "conda-forge", "--override-channels", "--no-deps", f"{package}={version}"]
            command = ["micromamba", "create", "-qy", "-p", INSTALLED / f"{package}-{version}", *options]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return find(source, version, folders)


def earlier_version(rule):
    """The version that makes the fixture's objects, if that is not the one on trial."""
    return parse_version(rule.fixture.get("earlier_version", ""))


def is_installed(rule, folders=()):
    source, _ = subject_of(rule)
    return all(
        find(source, version, folders) for version in filter(None, [*edge_versions(rule), earlier_version(rule)])
    )
