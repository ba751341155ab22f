"""`tfwrap fix`, for any number of roots."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import replace_file
from tfwrap.base.versions import Version
from tfwrap.facts.version_spec import VersionSpec
from tfwrap.mending.limits import Limits
from tfwrap.mending.passes import Applied, Goal, Unfixed, fix_root
from tfwrap.project.choosing import predict_release
from tfwrap.project.named_releases import release_to_check
from tfwrap.project.roots import spread
from tfwrap.project.session import Root, Session
from tfwrap.selection.choice import Origin


class Blocker(NamedTuple):
    """An error that is still there after the fixes."""

    path: str
    line: int
    rule: str
    message: str


class RootFixes(NamedTuple):
    root: Root
    version: Version | None = None
    applied: Sequence[Applied] = ()
    unfixed: Sequence[Unfixed] = ()
    blockers: Sequence[Blocker] = ()
    error: str = ""


class FileChange(NamedTuple):
    path: str
    before: bytes
    after: bytes


class FixResults(NamedTuple):
    roots: list[RootFixes]
    changes: list[FileChange]


def plan_fixes(session: Session, roots: list[Root], wanted: VersionSpec | None) -> FixResults:
    """Roots are fixed side by side. Those that disagree about a shared file are then done again, one after another."""
    work = partial(_fix_one, wanted=wanted, moving=frozenset(roots if wanted else ()))
    results = []
    contents: dict[str, bytes] = {}
    for root, (result, changed) in zip(roots, spread(session, work, roots), strict=True):
        if any(contents.get(path, content) != content for path, content in changed.items()):
            result, changed = work(session, root, earlier=contents)
        contents |= changed
        results.append(result)
    changes = [FileChange(path, session.world.read(path) or b"", content) for path, content in sorted(contents.items())]
    return FixResults(results, changes)


def write_changes(changes: list[FileChange]) -> None:
    """Each file is replaced in one step. None is, if any was edited since it was read."""
    for change in changes:
        with open(change.path, "rb") as file:
            if file.read() != change.before:
                raise TfwrapError(f"{change.path} changed while it was being fixed, so nothing was written")
    for change in changes:
        replace_file(change.path, change.after)


def _fix_one(
    session: Session,
    root: Root,
    *,
    wanted: VersionSpec | None,
    moving: frozenset[Root],
    earlier: Mapping[str, bytes] = {},
) -> tuple[RootFixes, dict[str, bytes]]:
    try:
        goal = _goal(session, root, wanted)
        catalogue = session.catalogue(root)
        for problem in (*catalogue.policy_problems, *session.complaints(root)):
            raise TfwrapError(problem)
        fixed = fix_root(session, root, goal, Limits(session, root, moving), earlier)
    except TfwrapError as error:
        return RootFixes(root, error=str(error)), {}
    blockers = []
    for finding in session.with_overlay({**earlier, **fixed.contents}).engine(root).errors(goal.version):
        place = finding.hit.place
        blockers.append(
            Blocker(place.file.path if place else "", place.line if place else 0, finding.rule.id, finding.message)
        )
    return RootFixes(root, goal.version, fixed.applied, fixed.unfixed, blockers), fixed.contents


def _goal(session: Session, root: Root, wanted: VersionSpec | None) -> Goal:
    try:
        choice = predict_release(session, root)
    except TfwrapError:
        if wanted is None:
            raise
        return Goal(release_to_check(session, root, wanted), None)
    version = release_to_check(session, root, wanted) if wanted else choice.version
    running = None if choice.origin is Origin.FIRST_CHOICE else choice.version
    if choice.request.spec.oldest:
        return Goal(version, None, running=running)  # there, raising required_version would change the release
    return Goal(version, min(version, choice.version, key=lambda each: each.core), running=running)
