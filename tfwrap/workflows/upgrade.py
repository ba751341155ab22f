"""Moving a pin or a lock to the newest release that suits every root module that it governs."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, newest_first
from tfwrap.facts.lock import Lock, find_lock, write_lock
from tfwrap.facts.pins import Pin, pins, rewrite
from tfwrap.facts.state import local_state_path, state_writer
from tfwrap.facts.version_spec import VersionSpec
from tfwrap.rules.rule import Finding
from tfwrap.selection.matching import matching_releases
from tfwrap.workflows.choosing import choose_release, remember_upgrade
from tfwrap.workflows.roots import find_roots
from tfwrap.workflows.session import Root, Session

_WAITING = "is still waiting for its first patch"


class Member(NamedTuple):
    session: Session
    root: Root
    pin: Pin | None
    lock: Lock | None


def _member(session: Session, root: Root) -> Member:
    return Member(session, root, next(pins(session.world, *root), None), find_lock(session.world, *root))


class Candidate(NamedTuple):
    version: Version
    breaks: list[str]
    warns: list[str]
    fixes: list[str]
    held: str  # any other reason not to take it

    @property
    def clean(self) -> bool:
        return not (self.breaks or self.warns or self.held)


class Upgrade(NamedTuple):
    tool: Tool
    roots: list[str]
    files: Sequence[str] = ()  # that hold the release
    current: Version | None = None
    target: Version | None = None
    candidates: Sequence[Candidate] = ()
    error: str = ""


def _exact_pin(project: Member) -> Pin | None:
    return project.pin if project.pin and project.pin.spec.exact else None


def _holder(project: Member) -> str:
    """The file that decides the release, else the directory, whose last run does."""
    pin = _exact_pin(project)
    return pin.path or project.root.directory if pin else project.lock.path if project.lock else project.root.directory


def groups(session: Session, roots: list[Root]) -> list[list[Member] | Upgrade]:
    """Roots that share a pin or a lock move together, so the others that share it are brought in too."""
    found: dict[tuple[Tool, str], dict[str, Member]] = {}
    failed = []
    for tool, directory in roots:
        try:
            project = _member(session, Root(tool, directory))
            found.setdefault((tool, _holder(project)), {})[directory] = project
        except TfwrapError as error:
            failed.append(Upgrade(tool, [session.world.shown(directory)], error=str(error)))
    for (tool, holder), members in found.items():
        if session.world.is_file(holder) and os.path.dirname(holder) != session.world.user_home:
            for _, directory in find_roots(session, [os.path.dirname(holder)], tool, recursive=True):
                try:
                    if (
                        directory not in members
                        and _holder(project := _member(session, Root(tool, directory))) == holder
                    ):
                        members[directory] = project
                except TfwrapError:
                    continue  # its own pin or lock is damaged, so this one does not govern it
    return [*(list(members.values()) for members in found.values()), *failed]


def upgrade(projects: list[Member], *, to: VersionSpec | None, keep: int, dry_run: bool) -> Upgrade:
    """`keep` is how many of the release's numbers must stay as they are."""
    first = projects[0]
    world = first.session.world
    result = Upgrade(first.root.tool, [world.shown(project.root.directory) for project in projects])
    try:
        pin = _exact_pin(first)
        if pin and not pin.path:
            raise TfwrapError(f"{pin.source} pins the release, and tfwrap cannot change a variable")
        offered = first.session.releases(first.root).listed()
        current = choose_release(first.session, first.root).version
        locks = list(dict.fromkeys(project.lock.path for project in projects if project.lock))
        files = [*([pin.path] if pin else []), *locks]
        result = result._replace(current=current, files=[world.shown(path) for path in files])
        if to:
            wanted = matching_releases(to, offered, lambda: first.session.configuration(first.root).requirements)
            if not wanted:
                raise TfwrapError(f"no {first.root.tool.title} release matches {to.text}; see `tfwrap list --remote`")
        else:
            ordered = newest_first({*offered, current})
            newer = ordered[: ordered.index(current)]
            wanted = [version for version in newer if not version.pre and version[:keep] == current[:keep]]
        patched = {version.line for version in offered if version.patch}
        candidates = [_weigh(projects, current, version, patched) for version in wanted]
        target = _best(projects, current, candidates, asked=to is not None)
        result = result._replace(candidates=candidates, target=target if target != current else None)
        if to and target is None:
            raise TfwrapError(f"{to.text} does not suit this configuration, so nothing was changed")
        if result.target and not dry_run:
            _move(projects, pin, locks, result.target)
    except TfwrapError as error:
        return result._replace(target=None, error=str(error))
    return result


def _names(project: Member, findings: list[Finding]) -> list[str]:
    """Each rule once, with the first place that it names."""
    firsts = {finding.rule.id: finding for finding in reversed(findings)}
    return [finding.cited(project.session.world) for finding in firsts.values()]


def _weigh(projects: list[Member], current: Version, version: Version, patched: set[tuple[int, int]]) -> Candidate:
    breaks, warns, fixes, held = [], [], [], []
    for project in projects:
        engine = project.session.engine(project.root)
        now, then = engine.findings(current), engine.findings(version)
        had, has = ({finding.rule.id for finding in findings} for findings in (now, then))
        required = [finding for finding in then if finding.rule.kind == "project"]
        breaks += _names(project, engine.breaks(version) + required)
        warns += _names(project, [finding for finding in engine.doubts(version) if finding.rule.id not in had])
        fixes += _names(project, [finding for finding in now if finding.rule.id not in has])
        if (pin := project.pin) and not pin.spec.exact and not pin.spec.allows(version):
            held.append(f"is outside the pin {pin}")
        config = project.session.configuration(project.root)
        writer = state_writer(local_state_path(config, None, project.session.world), project.session.world)
        if writer and version.core < writer.core:
            held.append(f"is older than the state's writer, {writer}")
        for requirement in config.requirements:
            if requirement.constraint.allows(current) and not requirement.constraint.allows(version):
                held.append(f"is outside required_version {requirement.constraint.text}")
    if not held and not version.pre and version.line not in patched:
        held.append(_WAITING)
    breaks, warns, fixes = (list(dict.fromkeys(names)) for names in (breaks, warns, fixes))
    return Candidate(version, breaks, warns, fixes, next(iter(held), ""))


def _best(projects: list[Member], current: Version, candidates: list[Candidate], *, asked: bool) -> Version | None:
    """A doubt, or a wait for a first patch, is accepted only when asked for, or to get off a broken release."""
    if clean := [candidate for candidate in candidates if candidate.clean]:
        return clean[0].version
    if not asked and not any(project.session.engine(project.root).breaks(current) for project in projects):
        return None
    usable = (each for each in candidates if not each.breaks and each.held in ("", _WAITING))
    return next((candidate.version for candidate in usable), None)


def _move(projects: list[Member], pin: Pin | None, locks: list[str], target: Version) -> None:
    first = projects[0]
    checksums = first.session.releases(first.root).server.release(target).checksums if locks else {}
    for path in locks:
        write_lock(first.session.world, first.root.tool, Lock(path, target, checksums))
    if pin:
        old = str(pin.spec.exact)
        rewrite(pin, pin.spec.text.replace(old, str(target)) if old in pin.spec.text else str(target))
    for project in projects:
        remember_upgrade(project.session, project.root, target)
