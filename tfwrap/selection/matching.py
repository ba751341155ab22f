"""Turning a pin value into a release. Every command that takes one does so here."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.versions import Version, newest_first
from tfwrap.facts.version_spec import VersionSpec


class Constraining(Protocol):
    @property
    def allows(self) -> Callable[[Version], bool]: ...


def matching_releases(
    spec: VersionSpec,
    offered: Iterable[Version],
    requirements: Callable[[], Sequence[Constraining]] = tuple,
) -> list[Version]:
    """The offered releases that a value names, the one that it prefers first.

    `requirements` is called only for a value that speaks of the project, such as `min-required`.
    """
    if spec.system:
        raise UsageError("`system` names the binary on PATH, and not a release; give a release number")
    matches = [version for version in newest_first(offered) if spec.allows(version)]
    if spec.follows_project:
        binding = requirements()
        if spec.needs_requirement and not binding:
            raise TfwrapError(f"the version is {spec.text}, but the configuration has no required_version")
        matches = [version for version in matches if all(each.allows(version) for each in binding)]
    if spec.oldest:
        matches.reverse()
    return matches
