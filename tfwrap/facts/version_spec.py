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
    follows_project: bool = False  # required_version narrows it, wherever it is typed

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle it as its text, since a function cannot be sent to a worker process."""
        return parse_spec, (self.text,)

    @property
    def needs_requirement(self) -> bool:
        return self.text.strip().lower() == "min-required"


def _stable(version: Version) -> bool:
    return not version.pre


ANY = VersionSpec("latest", _stable)


def parse_spec(text: str, *, constraint_only: bool = False) -> VersionSpec | None:
    """Parse a pin's value. `constraint_only` is for Terragrunt, where 1.9 means 1.9.0 and not the newest 1.9.x."""
    word = text.strip().lower()
    if len(word) > _MAX_LENGTH:
        return None
    version = parse_version(word.removeprefix("prefix:").removeprefix("="))
    if version:
        return VersionSpec(text, version.__eq__, version)
    if constraint_only:
        return _constraint(text, word)
    return _keyword(text, word) or _prefix(text, word) or _constraint(text, word)


def _keyword(text: str, word: str) -> VersionSpec | None:
    if word in ("latest", "latest-allowed"):
        return VersionSpec(text, _stable, follows_project=True)
    if word == "latest-stable":
        return VersionSpec(text, _stable)
    if word == "latest-pre":
        return VersionSpec(text, lambda _: True)
    if word == "min-required":
        return VersionSpec(text, _stable, oldest=True, follows_project=True)
    if word == "system":
        return VersionSpec(text, _stable, system=True)
    if word.startswith(("latest:", "min:")):
        pattern = text.strip().partition(":")[2].strip()
        return _matching(text, pattern, oldest=word.startswith("min:"))
    return None


def _prefix(text: str, word: str) -> VersionSpec | None:
    match = re.fullmatch(r"(?:prefix:)?v?(\d+(?:\.\d+)?)(?:\.[x*])?", word, re.ASCII)
    if match is None:
        return None
    start = tuple(map(int, match[1].split(".")))
    return VersionSpec(text, lambda release: release.core[: len(start)] == start and _stable(release))


def _constraint(text: str, word: str) -> VersionSpec | None:
    constraint = parse_constraint(word)
    if constraint is None:
        return None
    return VersionSpec(text, lambda release: constraint.allows(release) and _stable(release), constraint.exact)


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
