"""What a pin may say."""

import re
from collections.abc import Callable
from typing import NamedTuple

from tfwrap.base.versions import Version, parse_constraint, parse_version

_MAX_LENGTH = 200
_CLASSES = {"[:digit:]": "0-9", "[:alpha:]": "a-zA-Z", "[:alnum:]": "a-zA-Z0-9", "[:lower:]": "a-z"}


class VersionSpec(NamedTuple):
    text: str
    allows: Callable[[Version], bool]
    exact: Version | None = None
    oldest: bool = False  # it asks for the oldest release that is allowed
    system: bool = False  # it asks for the binary on PATH

    @property
    def needs_requirement(self) -> bool:
        return self.text.strip().lower() == "min-required"

    @property
    def follows_project(self) -> bool:
        """Whether the value speaks of the project's required_version, wherever it is typed."""
        return self.needs_requirement or self.text.strip().lower() in ("latest", "latest-allowed")


def _stable(version: Version) -> bool:
    return not version.pre


ANY = VersionSpec("latest", _stable)


def parse_spec(text: str, *, constraint_only: bool = False) -> VersionSpec | None:
    """`constraint_only` is for Terragrunt, where 1.9 means 1.9.0 and not the newest 1.9.x."""
    word = text.strip().lower()
    if len(word) > _MAX_LENGTH:
        return None
    if version := parse_version(word.removeprefix("=")):
        return VersionSpec(text, version.__eq__, version)
    if not constraint_only:
        if word in ("latest", "latest-stable", "latest-allowed", "min-required", "system"):
            return VersionSpec(text, _stable, oldest=word == "min-required", system=word == "system")
        if word == "latest-pre":
            return VersionSpec(text, lambda _: True)
        if word.startswith(("latest:", "min:")):
            return _matching(text, text.strip().partition(":")[2].strip(), oldest=word.startswith("min:"))
        if match := re.fullmatch(r"(?:prefix:)?v?(\d+(?:\.\d+)?)(?:\.[x*])?", word, re.ASCII):
            start = tuple(map(int, match[1].split(".")))
            return VersionSpec(text, lambda release: release.core[: len(start)] == start and _stable(release))
    if constraint := parse_constraint(word):
        return VersionSpec(text, lambda release: constraint.allows(release) and _stable(release), constraint.exact)
    return None


def _matching(text: str, pattern: str, *, oldest: bool) -> VersionSpec | None:
    for name, members in _CLASSES.items():
        pattern = pattern.replace(name, members)
    # tfenv's are grep's basic syntax, where operators are escaped, and tenv's are not. No version holds one of
    # these characters, so it is an operator however it is written.
    pattern = re.sub(r"\\([+?(){}|])", r"\1", pattern)
    if re.search(r"[+*}][^)]*\)[+*{]", pattern) or len(re.findall(r"[+*?{]", pattern)) > 8:
        return None  # it could take years to match, and a repository can supply it
    try:
        search = re.compile(pattern).search
    except (re.error, OverflowError):
        return None
    # As in tfenv, only a pattern that has letters, or is empty, reaches prereleases.
    prereleases = not pattern or re.search(r"(?<!\\)[a-zA-Z]", pattern) is not None
    return VersionSpec(
        text, lambda release: bool(search(str(release))) and (prereleases or _stable(release)), oldest=oldest
    )
