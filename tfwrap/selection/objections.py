"""Why a release is passed over. Each reason is a value, and its text is only for people."""

from collections.abc import Iterable
from typing import NamedTuple

from tfwrap.base.text import series
from tfwrap.base.versions import Version


class OutsidePin(NamedTuple):
    pin: str

    def __str__(self) -> str:
        return f"is outside the pin {self.pin}"


class OutsideConstraint(NamedTuple):
    constraint: str  # its name, its text and its place

    def __str__(self) -> str:
        return f"is outside {self.constraint}"


class OlderThanState(NamedTuple):
    writer: Version

    def __str__(self) -> str:
        return f"is older than {self.writer}, which wrote the state"


class HasFindings(NamedTuple):
    rules: tuple[str, ...]  # each with the first place that it names

    def __str__(self) -> str:
        return f"matches {series(list(self.rules))}"


class AwaitsPatch(NamedTuple):
    version: Version

    def __str__(self) -> str:
        return "is still waiting for its first patch"


class UnknownMajor(NamedTuple):
    major: int

    def __str__(self) -> str:
        return f"is of a major release ({self.major}.x) that the catalogue does not know"


Objection = OutsidePin | OutsideConstraint | OlderThanState | HasFindings | AwaitsPatch | UnknownMajor


def older_than_state(version: Version, writer: Version | None) -> OlderThanState | None:
    if writer is not None and version.core < writer.core:
        return OlderThanState(writer)
    return None


def patched_lines(offered: Iterable[Version]) -> set[tuple[int, int]]:
    return {version.line for version in offered if version.patch}


def awaits_patch(version: Version, patched: set[tuple[int, int]]) -> AwaitsPatch | None:
    """Object to a stable release whose line has no patch yet. `patched` is from `patched_lines`."""
    if version.pre or version.line in patched:
        return None
    return AwaitsPatch(version)
