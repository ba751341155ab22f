"""What a bisection varies: the release, one provider or one module."""

from collections.abc import Callable
from typing import Protocol

from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.text import series
from tfwrap.base.versions import Version, newest_first
from tfwrap.binaries.modules.fetching import FetchFailed
from tfwrap.facts.version_places import Form, allowed_by
from tfwrap.project.choosing import choose_release
from tfwrap.project.session import Root
from tfwrap.rehearsal.failures import Failure
from tfwrap.rehearsal.variant import Variant
from tfwrap.workflows.dependencies.changes import Dependencies
from tfwrap.workflows.dependencies.uses import uses_of
from tfwrap.workflows.rehearsing.rehearser import Rehearser

Log = Callable[[str], None]


class Axis(Protocol):
    title: str
    varies_release: bool

    def between(self, good: Version, bad: Version) -> set[Version]:
        """Return versions that can be tried, among them all those between the two."""

    def variant(self, version: Version) -> Variant: ...

    def refuse(self, failure: Failure, version: Version) -> None:
        """Raise TfwrapError if this failure says nothing about the version."""

    def done_with(self, version: Version) -> None: ...


class ReleaseAxis:
    varies_release = True

    def __init__(self, rehearser: Rehearser, root: Root, log: Log) -> None:
        self.title = root.tool.title
        self._rehearser = rehearser
        self._root = root
        self._log = log

    def between(self, good: Version, bad: Version) -> set[Version]:
        session = self._rehearser.session
        offered, unlisted = session.releases(self._root).obtainable()
        if unlisted:
            self._log(f"only the releases on this machine are tried, as {unlisted}")
        requirements = session.configuration(self._root).requirements
        return {
            version for version in offered if not version.pre and all(each.allows(version) for each in requirements)
        }

    def variant(self, version: Version) -> Variant:
        return Variant(self._rehearser.program(self._root, version))

    def refuse(self, failure: Failure, version: Version) -> None:
        """Even a failed download may be the release's own fault."""

    def done_with(self, version: Version) -> None:
        """It stays in the store."""


class DependencyAxis:
    """Every call of a module that has the name is moved."""

    varies_release = False

    def __init__(self, rehearser: Rehearser, root: Root, name: str, *, is_provider: bool) -> None:
        kind = "provider" if is_provider else "module"
        of_kind = [use for use in uses_of(rehearser.session, root) if (use.provider is not None) == is_provider]
        versioned = [use for use in of_kind if not isinstance(use.current, str)]
        self._uses = [use for use in versioned if use.is_named(name)]
        if len({use.package for use in self._uses}) != 1:
            known = series(sorted({use.name for use in versioned})) or "none"
            raise UsageError(f"{name} does not name one {kind} that has a version; those that have one: {known}")
        self.title = self._uses[0].package
        self._root = root
        self._dependencies = Dependencies(rehearser)
        self._start = Variant(rehearser.program(root, choose_release(rehearser.session, root).version))

    def between(self, good: Version, bad: Version) -> set[Version]:
        newer, older = newest_first([good, bad])
        limits = [f">= {older}", f"<= {newer}"]
        listed = self._dependencies.revisions(self._uses[0], self._start.program, limits)
        excluded = [limit for use in self._uses for place in use.places for limit in place.limits(bump=True)]
        return {each for each in listed if isinstance(each, Version) and allowed_by(excluded, each, Form.TAG)}

    def variant(self, version: Version) -> Variant:
        if not any(self._dependencies.revisions(self._uses[0], self._start.program, [f"= {version}"])):
            raise TfwrapError(f"{self.title} has no version {version}")
        return self._dependencies.variant(self._start, self._root, dict.fromkeys(self._uses, version), exactly=True)

    def refuse(self, failure: Failure, version: Version) -> None:
        if failure.is_download:
            raise FetchFailed(f"{version} cannot be judged, as a download failed: {failure.message}")
        if failure.unmet and failure.unmet.provider == self._uses[0].provider:
            limits = ", ".join(failure.unmet.refusing(version))
            raise TfwrapError(f"{version} cannot be tried, as a module that is not yours needs {self.title} {limits}")

    def done_with(self, version: Version) -> None:
        self._dependencies.discard(self._uses[0], version)
