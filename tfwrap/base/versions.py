"""Release numbers, and constraints with the meaning that HashiCorp's go-version gives them."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

_RELEASE = re.compile(r"v?(\d{1,9})\.(\d{1,9})\.(\d{1,9})(?:-([0-9a-z][0-9a-z.-]{0,40}))?", re.ASCII)
_TERM = re.compile(
    r"\s*(<=|>=|!=|~>|<|>|=|)\s*v?(\d{1,18}(?:\.\d{1,18})*)"
    r"(?:(?:-|(?=[A-Za-z~]))([\w~-]+(?:\.[\w~-]+)*))?(?:\+[\w~-]+(?:\.[\w~-]+)*)?\s*",
    re.ASCII,
)


class Version(NamedTuple):
    """One release. Compare `core`, or sort with `newest_first`: plain tuple order misplaces prereleases."""

    major: int
    minor: int
    patch: int
    pre: str = ""

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}.{self.patch}" + (f"-{self.pre}" if self.pre else "")

    @property
    def core(self) -> tuple[int, int, int]:
        return self.major, self.minor, self.patch

    @property
    def line(self) -> tuple[int, int]:
        return self.major, self.minor


def parse_version(text: str) -> Version | None:
    """Parse a full release number. What this accepts is safe in a path and in a URL."""
    match = _RELEASE.fullmatch(text.strip().lower())
    if match is None or ".." in text:
        return None
    major, minor, patch, pre = match.groups(default="")
    return Version(int(major), int(minor), int(patch), pre)


def newest_first(versions: Iterable[Version]) -> list[Version]:
    unique = set(versions)
    if not any(version.pre for version in unique):
        return sorted(unique, reverse=True)
    from packaging.version import Version as Ordered  # slow to import, so only when prereleases need it

    def order(version: Version) -> tuple[object, ...]:
        stage = version.pre
        if stage and not re.fullmatch(r"(alpha|beta|rc)[.-]?\d*", stage):
            stage = "dev"
        return version.core, Ordered(f"0{stage}"), version.pre

    return sorted(unique, key=order, reverse=True)


class Term(NamedTuple):
    operator: str
    numbers: tuple[int, ...]  # padded to three
    written: int  # how many were written, which is what `~>` depends on
    pre: str

    @property
    def version(self) -> Version:
        major, minor, patch, *_ = self.numbers
        return Version(major, minor, patch)

    def allows(self, version: Version) -> bool:
        numbers = version.core + (0,) * (len(self.numbers) - 3)
        if self.operator == "~>":
            return self._allows_pessimistically(numbers)
        # A term with a prerelease stands just below the release of the same numbers.
        if numbers == self.numbers and not self.pre:
            return self.operator in ("=", ">=", "<=")
        if numbers >= self.numbers:
            return self.operator in ("!=", ">", ">=")
        return self.operator in ("!=", "<", "<=")

    def _allows_pessimistically(self, numbers: tuple[int, ...]) -> bool:
        """Apply `~>`, by which only the last number that was written may go up."""
        if self.pre or self.written > 3:
            return False
        fixed = self.written - 1
        return numbers >= self.numbers and numbers[:fixed] == self.numbers[:fixed]


class Constraint(NamedTuple):
    text: str
    terms: tuple[Term, ...]

    def allows(self, version: Version) -> bool:
        """True if every term allows the release. As in the binary, a prerelease counts as its core version."""
        return all(term.allows(version) for term in self.terms)

    @property
    def mentioned(self) -> list[Version]:
        return [term.version for term in self.terms]

    @property
    def exact(self) -> Version | None:
        """The only release that this can allow, if a term names one."""
        for term in self.terms:
            if term.operator == "=" and not term.pre and self.allows(term.version):
                return term.version
        return None


@cache
def parse_constraint(text: str) -> Constraint | None:
    terms = []
    for part in text.split(","):
        match = _TERM.fullmatch(part)
        if match is None or "_" in part:
            return None
        operator, dotted, pre = match.groups(default="")
        numbers = tuple(map(int, dotted.split(".")))
        padded = numbers + (0,) * (3 - len(numbers))
        terms.append(Term(operator or "=", padded, len(numbers), pre))
    return Constraint(text.strip(), tuple(terms))


def within(version: Version, ranges: Iterable[str]) -> bool:
    return any(_allows(text, version) for text in ranges)


@cache
def _allows(text: str, version: Version) -> bool:
    """True if a range allows the release. It is cached, as hundreds of rules share a few dozen ranges."""
    constraint = parse_constraint(text)
    return constraint is not None and constraint.allows(version)
