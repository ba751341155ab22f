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
    """A full release number. What this accepts is safe in a path and in a URL."""
    match = _RELEASE.fullmatch(text.strip().lower())
    if match is None or ".." in text:
        return None
    return Version(int(match[1]), int(match[2]), int(match[3]), match[4] or "")


def newest_first(versions: Iterable[Version]) -> list[Version]:
    unique = set(versions)
    if not any(version.pre for version in unique):
        return sorted(unique, reverse=True)
    from packaging.version import Version as Ordered  # slow to import, so only when prereleases need it

    def order(version: Version) -> tuple[object, ...]:
        stage = version.pre if re.fullmatch(r"(alpha|beta|rc)[.-]?\d*", version.pre) else "dev"
        return version.core, Ordered(f"0{stage}" if version.pre else "0"), version.pre

    return sorted(unique, key=order, reverse=True)


class Term(NamedTuple):
    operator: str
    numbers: tuple[int, ...]  # padded to three
    written: int  # how many were written, which is what `~>` depends on
    pre: str

    def allows(self, version: Version) -> bool:
        ours = version.core + (0,) * (len(self.numbers) - 3)
        if self.operator == "~>":
            fixed = self.written - 1
            return not self.pre and self.written <= 3 and ours >= self.numbers and ours[:fixed] == self.numbers[:fixed]
        left, right = (ours, True), (self.numbers, not self.pre)
        if left == right:
            return self.operator in ("=", ">=", "<=")
        return self.operator in (("!=", ">", ">=") if left > right else ("!=", "<", "<="))


class Constraint(NamedTuple):
    text: str
    terms: tuple[Term, ...]

    def allows(self, version: Version) -> bool:
        """As the binary itself decides: a prerelease counts as its core version."""
        return all(term.allows(version) for term in self.terms)

    @property
    def mentioned(self) -> list[Version]:
        return [Version(term.numbers[0], term.numbers[1], term.numbers[2]) for term in self.terms]

    @property
    def exact(self) -> Version | None:
        """The only release that this can allow, if a term names one."""
        for term, version in zip(self.terms, self.mentioned, strict=True):
            if term.operator == "=" and not term.pre and self.allows(version):
                return version
        return None


@cache
def parse_constraint(text: str) -> Constraint | None:
    terms = []
    for part in text.split(","):
        match = _TERM.fullmatch(part)
        if match is None or "_" in part:
            return None
        numbers = tuple(map(int, match[2].split(".")))
        terms.append(Term(match[1] or "=", numbers + (0,) * (3 - len(numbers)), len(numbers), match[3] or ""))
    return Constraint(text.strip(), tuple(terms))


def within(version: Version, ranges: Iterable[str]) -> bool:
    return any(constraint is not None and constraint.allows(version) for constraint in map(parse_constraint, ranges))
