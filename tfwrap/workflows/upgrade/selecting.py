"""The subjects that an upgrade was asked to move, and the versions that are wanted for them."""

from collections.abc import Sequence
from dataclasses import replace

from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.settings import Frozen
from tfwrap.base.text import series
from tfwrap.base.versions import Version, newest_first, parse_constraint
from tfwrap.facts.terragrunt_stack import is_stack
from tfwrap.facts.version_places import Form
from tfwrap.project.rehearser import Rehearser, without_binary
from tfwrap.project.session import Root
from tfwrap.rehearsal.site import COPY_TOP
from tfwrap.selection.matching import matching_releases
from tfwrap.versions.dependencies import read_dependencies
from tfwrap.versions.releases import read_release
from tfwrap.versions.sources import Sources
from tfwrap.versions.subjects import ReleaseSubject, Revision, Subject, SubjectKind, version_in
from tfwrap.workflows.upgrade.request import UpgradeRequest

_FORK = (1, 5)  # the line of Terraform that OpenTofu began from
_FIRST_WITH_LOCK = (0, 14)


class Selector:
    def __init__(self, rehearser: Rehearser, sources: Sources, request: UpgradeRequest) -> None:
        self._rehearser = rehearser
        self._session = rehearser.session
        self._sources = sources
        self._request = request

    def release(self, root: Root, current: Version) -> ReleaseSubject:
        """Read a root's release. A stack is generated first, since its units have constraints of their own."""
        session, units = self._session, []
        if self._request.rehearse and is_stack(session.world, root.directory):
            found = self._rehearser.discovery(self._rehearser.site(root), without_binary(root))
            session = session.with_files(
                {path: text.replace(COPY_TOP, b"") for path, (text, _) in found.generated.items()}
            )
            listed = found.stacks.get(root.directory)
            units = listed if isinstance(listed, list) else []
        return read_release(session, root, current, self._request.switch_to, units)

    def dependencies(self, root: Root) -> Sequence[Subject]:
        settings = self._rehearser.settings(root)
        return read_dependencies(self._session, root, settings.plan(next(iter(settings.workspaces), "default")))

    def asked_dependencies(self, found: Sequence[Subject], *, is_complete: bool) -> list[Subject]:
        """Return those that the options name. A name that fits none is an error, if `found` has every root's."""
        request = self._request
        asked = [
            *_named(found, request.providers, SubjectKind.PROVIDER, is_complete=is_complete),
            *_named(found, request.modules, SubjectKind.MODULE, is_complete=is_complete),
        ]
        if request.to and len({subject.package for subject in asked}) > 1:
            names = series(sorted({subject.name if request.modules else subject.package for subject in asked}))
            raise UsageError(f"--to needs exactly one thing to move, and there are {names}; name one")
        # With no lock and no exact version, a fresh `init` already takes the newest that a range allows.
        return [subject for subject in asked if subject.current or request.moves_ranges]

    def can_move_dependencies(self, root: Root) -> bool:
        """With --all, a root that is too old for a provider lock moves only its release."""
        release = self._sources.release_of(root)
        if release.line < _FIRST_WITH_LOCK and not self._request.release:
            raise TfwrapError(f"moving providers and modules needs Terraform 0.14 or later, and this runs {release}")
        return release.line >= _FIRST_WITH_LOCK

    def with_current(self, subject: Subject) -> Subject:
        """Give a subject that nothing holds the version that a fresh `init` takes."""
        if subject.current:
            return subject
        allowed = self._sources.versions(subject, [place.value for place in subject.places])
        return replace(subject, current=next(iter(allowed), None))

    def refuse_unmovable(self, release: ReleaseSubject) -> None:
        request = self._request
        gets_pin = request.only or request.switch_to is not None
        if self._session.settings(release.root).frozen is Frozen.ON and not (release.is_fixed or gets_pin):
            raise TfwrapError(
                "the setting `frozen` is on, and no file holds this release, so there is no move to commit; "
                "run `tfwrap lock`, and commit the file"
            )
        for pin in release.pins[:1]:
            if not pin.path and (pin.spec.exact or request.switch_to):
                raise TfwrapError(f"{pin.source} pins the release, and tfwrap cannot change a variable; unset it")
            if pin.spec.system:
                raise TfwrapError(f"the pin {pin} asks for the binary on PATH; `tfwrap pin V` names a release")
            if pin.changed_with and pin.spec.exact and not request.only:
                raise TfwrapError(f"tfwrap does not change the pin {pin}; move it with {pin.changed_with}")

    def wanted(self, subjects: Sequence[Subject]) -> list[Revision]:
        """Return the versions that these subjects might take together, the preferred one first."""
        currents = list(filter(None, (version_in(subject.current) for subject in subjects)))
        first, to = subjects[0], self._request.to
        if not currents:  # a branch, or a range that no published version meets
            heads = self._sources.versions(first) if first.current and not to else []
            return [commit for commit in heads if any(subject.current != commit for subject in subjects)]
        oldest, newest = newest_first(currents)[-1], newest_first(currents)[0]
        if isinstance(first, ReleaseSubject):
            offered = self._releases(first, subjects)
        else:
            offered = self._packages(subjects, oldest)
        if self._request.switch_to:
            return list(offered)
        if to and (to.exact or isinstance(first, ReleaseSubject)):
            return list(offered[: offered.index(oldest)] if oldest == newest and oldest in offered else offered)
        ordered = newest_first({*offered, oldest, newest})
        kept = self._request.reach.value
        newer = [each for each in ordered[: ordered.index(newest) + (oldest != newest)] if each in offered]
        return [each for each in newer if each.core[:kept] == oldest.core[:kept]]

    def _releases(self, first: ReleaseSubject, subjects: Sequence[Subject]) -> list[Version]:
        request, to = self._request, self._request.to
        offered, unlisted = self._sources.releases(first.root._replace(tool=first.tool))
        places = [place for subject in subjects for place in subject.places]
        # In a pin, `latest` keeps to the project's constraints. Here they move.
        means_newest = to is None or to.text.strip().lower() in ("latest", "latest-stable")
        texts = [place.value for place in places if place.form is Form.RELEASE_CONSTRAINT and not means_newest]
        if to:
            wanted = matching_releases(to, offered, lambda: list(filter(None, map(parse_constraint, texts))))
        else:
            wanted = [each for each in newest_first(offered) if not each.pre]
            wanted = [each for each in wanted if each.line >= _FORK or not request.switch_to]
        is_met = to is not None and to.exact == first.current and not request.switch_to
        if not wanted and (to or request.switch_to) and not is_met:
            where = f"on this machine, and {unlisted}" if unlisted else "on the server; see `tfwrap list --remote`"
            raise TfwrapError(
                f"there is no {first.tool.title} release{f' that matches {to.text}' if to else ''} {where}"
            )
        if to and not means_newest and not request.bump:  # a range moves only if --to names no release that it allows
            ranges = [
                each for each in places if not each.is_exact and not (each.form is Form.PIN and request.switch_to)
            ]
            wanted = [version for version in wanted if all(each.allows(version) for each in ranges)] or wanted
        return wanted[:1] if to and to.oldest else wanted

    def _packages(self, subjects: Sequence[Subject], oldest: Version) -> list[Version]:
        """One variable may give the version of several packages, and the two tools have different registries."""
        to = self._request.to
        limit = f"= {to.exact}" if to and to.exact else f"{'>=' if oldest.pre else '>'} {Version(*oldest.core)}"
        distinct = {(subject.root.tool, subject.package): subject for subject in subjects}.values()
        floats = not all(subject.is_fixed for subject in subjects)
        first, *others = [self._sources.versions(subject, [] if floats else [limit]) for subject in distinct]
        listed = [each for each in first if isinstance(each, Version) and not each.pre]
        wanted = [each for each in listed if all(each in other for other in others) and (to is None or to.allows(each))]
        return [version for version in wanted if all(_stays_chosen(subject, version, listed) for subject in subjects)]


def _stays_chosen(subject: Subject, version: Version, listed: Sequence[Version]) -> bool:
    """With no lock, a fresh `init` takes the newest that a range allows, and no other can be moved to."""
    moved = [place.moved(version) for place in subject.places]
    if subject.is_fixed or not all(moved):
        return True
    return not any(other > version and all(place and place.allows(other) for place in moved) for other in listed)


def _named(
    found: Sequence[Subject], names: Sequence[str] | None, kind: SubjectKind, *, is_complete: bool
) -> list[Subject]:
    of_kind = [subject for subject in found if subject.kind is kind]
    for name in names or ():
        if is_complete and not any(subject.is_named(name) for subject in of_kind):
            known = series(sorted({subject.name for subject in of_kind})) or "none"
            raise UsageError(f"no {kind} named {name} has a version that could move; these have one: {known}")
    return [each for each in of_kind if names is not None and (not names or any(map(each.is_named, names)))]
