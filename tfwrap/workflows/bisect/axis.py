"""What a bisection varies: the release, one provider, or every call of one module."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tfwrap.assessment.search.pivots import last_good
from tfwrap.assessment.verdicts import Trial
from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.text import series
from tfwrap.base.versions import Version, newest_first
from tfwrap.binaries.modules.fetching import FetchFailed
from tfwrap.facts.version_places import Form
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.session import Root
from tfwrap.rehearsal.failures import Failure
from tfwrap.rehearsal.variant import Variant
from tfwrap.versions.dependencies import read_dependencies
from tfwrap.versions.editor import Editor
from tfwrap.versions.releases import read_release
from tfwrap.versions.subjects import Move, Subject, SubjectKind

Log = Callable[[str], None]


class Boundary(NamedTuple):
    last_good: Version
    first_bad: Version
    output: str = ""  # what the command printed on the bad one; it may hold secrets
    disagreements: Sequence[Trial] = ()


class Axis:
    """A version is tried with the project's own pins and constraints moved to it, so that no range hides one."""

    def __init__(self, rehearser: Rehearser, root: Root, kind: SubjectKind, name: str, good: Version, log: Log) -> None:
        self.rehearser = rehearser
        self.editor = Editor(rehearser, exactly=True)
        self.root = root
        self.log = log
        self.varies_release = kind is SubjectKind.RELEASE
        self._subjects = (
            [read_release(rehearser.session, root, good)] if self.varies_release else self._named(kind, name)
        )
        self.title = self._subjects[0].package

    def _named(self, kind: SubjectKind, name: str) -> Sequence[Subject]:
        found = read_dependencies(self.rehearser.session, self.root)
        versioned = [each for each in found if each.kind is kind and not isinstance(each.current, str)]
        named = [each for each in versioned if each.is_named(name)]
        if len({each.package for each in named}) != 1:
            known = series(sorted({each.name for each in versioned})) or "none"
            raise UsageError(f"{name} does not name one {kind} that has a version; those that have one: {known}")
        return named

    def moves(self, version: Version) -> tuple[Move, ...]:
        if not self.varies_release and not self.editor.sources.versions(self._subjects[0], [f"= {version}"]):
            raise TfwrapError(f"{self.title} has no version {version}")
        return tuple(Move(each, each.current or "any version", version) for each in self._subjects)

    def variant(self, version: Version) -> Variant:
        return self.editor.variant(self.root, self.moves(version))

    def versions_after(self, good: Version, bad: Version) -> list[Version]:
        """Return the versions from the one next to `good` as far as `bad`, whichever is the newer."""
        newer, older = newest_first([good, bad])
        if self.varies_release and (unlisted := self.editor.sources.releases(self.root)[1]):
            self.log(f"only the releases on this machine are tried, as {unlisted}")
        listed = self.editor.sources.versions(
            self._subjects[0], [f">= {Version(*older.core)}", f"<= {Version(*newer.core)}"]
        )
        places = [place for each in self._subjects for place in each.places if place.form is not Form.PIN]
        between = [
            each
            for each in listed
            if isinstance(each, Version) and not each.pre
            if all(place.allows(each) or (place.is_own and place.moved(each)) for place in places)
        ]
        ordered = newest_first({good, bad, *between})
        if ordered.index(good) > ordered.index(bad):
            ordered.reverse()
        return ordered[ordered.index(good) + 1 : ordered.index(bad) + 1]

    def refuse(self, failure: Failure, version: Version) -> None:
        """Raise TfwrapError if a failure says nothing about the version. With a release, any may be its own fault."""
        if failure.is_download and not self.varies_release:
            raise FetchFailed(f"{version} cannot be judged, as a download failed: {failure.message}")
        if failure.unmet and str(failure.unmet.provider.short) == self.title:
            limits = ", ".join(failure.unmet.refusing(version))
            raise TfwrapError(f"{version} cannot be tried, as a module that is not yours needs {self.title} {limits}")

    def done_with(self, version: Version) -> None:
        self.editor.sources.discard(self._subjects[0], version)


def neighbours(good: Version, versions: list[Version], is_good: Callable[[Version], bool]) -> tuple[Version, Version]:
    """Return a good version, and the bad one next to it. The last of `versions` is known to be bad."""
    index = last_good(versions, is_good)
    return [good, *versions][index + 1], versions[index + 1]
