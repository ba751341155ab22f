"""Moving a pin or a lock to the newest release that suits every root module that it governs."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, newest_first
from tfwrap.facts.history import LastRun, remember
from tfwrap.facts.lock import Lock, write_lock
from tfwrap.facts.pins import Pin, rewrite
from tfwrap.facts.version_spec import VersionSpec
from tfwrap.rules.rule import Finding
from tfwrap.workflows.project import Project
from tfwrap.workflows.resolve import Objection, awaits_patch, basis_of, choose, older_than_state
from tfwrap.workflows.roots import find_roots
from tfwrap.workflows.session import Root, Session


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


def _exact_pin(project: Project) -> Pin | None:
    return project.pin if project.pin and project.pin.spec.exact else None


def _holder(project: Project) -> str:
    """The file that decides the release, else the directory, whose last run does."""
    pin = _exact_pin(project)
    return pin.path or project.directory if pin else project.lock.path if project.lock else project.directory


def groups(session: Session, roots: list[Root]) -> list[list[Project] | Upgrade]:
    """Roots that share a pin or a lock move together, so the others that share it are brought in too."""
    found: dict[tuple[Tool, str], dict[str, Project]] = {}
    failed = []
    for tool, directory in roots:
        try:
            project = Project(session, tool, directory)
            found.setdefault((tool, _holder(project)), {})[directory] = project
        except TfwrapError as error:
            failed.append(Upgrade(tool, [session.world.shown(directory)], error=str(error)))
    for (tool, holder), members in found.items():
        if session.world.is_file(holder) and os.path.dirname(holder) != session.world.user_home:
            for _, directory in find_roots(session, [os.path.dirname(holder)], tool, recursive=True):
                try:
                    if directory not in members and _holder(project := Project(session, tool, directory)) == holder:
                        members[directory] = project
                except TfwrapError:
                    continue  # its own pin or lock is damaged, so this one does not govern it
    return [*(list(members.values()) for members in found.values()), *failed]


def upgrade(projects: list[Project], *, to: VersionSpec | None, keep: int, dry_run: bool) -> Upgrade:
    """`keep` is how many of the release's numbers must stay as they are."""
    first = projects[0]
    world = first.world
    result = Upgrade(first.tool, [world.shown(project.directory) for project in projects])
    try:
        pin = _exact_pin(first)
        if pin and not pin.path:
            raise TfwrapError(f"{pin.source} pins the release, and tfwrap cannot change a variable")
        offered = first.listed()
        current = choose(first).version
        locks = list(dict.fromkeys(project.lock.path for project in projects if project.lock))
        files = [*([pin.path] if pin else []), *locks]
        result = result._replace(current=current, files=[world.shown(path) for path in files])
        if to:
            wanted = [version for version in newest_first(offered) if to.allows(version)]
            if not wanted:
                raise TfwrapError(f"no {first.tool.title} release matches {to.text}; see `tfwrap list --remote`")
        else:
            ordered = newest_first({*offered, current})
            newer = ordered[: ordered.index(current)]
            wanted = [version for version in newer if not version.pre and version[:keep] == current[:keep]]
        objections = [*map(older_than_state, projects), awaits_patch(list(offered))]
        candidates = [_weigh(projects, current, version, objections) for version in wanted]
        target = _best(projects, current, candidates, asked=to is not None)
        result = result._replace(candidates=candidates, target=target if target != current else None)
        if to and target is None:
            raise TfwrapError(f"{to.text} does not suit this configuration, so nothing was changed")
        if result.target and not dry_run:
            _move(projects, pin, locks, result.target)
    except TfwrapError as error:
        return result._replace(target=None, error=str(error))
    return result


def _names(project: Project, findings: list[Finding]) -> list[str]:
    """Each rule once, with the first place that it names."""
    firsts = {finding.rule.id: finding for finding in reversed(findings)}
    return [finding.cited(project.world) for finding in firsts.values()]


def _weigh(projects: list[Project], current: Version, version: Version, objections: list[Objection]) -> Candidate:
    breaks, warns, fixes, held = [], [], [], []
    for project in projects:
        engine = project.engine
        now, then = engine.findings(current), engine.findings(version)
        had, has = ({finding.rule.id for finding in findings} for findings in (now, then))
        required = [finding for finding in then if finding.rule.kind == "project"]
        breaks += _names(project, engine.breaks(version) + required)
        warns += _names(project, [finding for finding in engine.doubts(version) if finding.rule.id not in had])
        fixes += _names(project, [finding for finding in now if finding.rule.id not in has])
        if (pin := project.pin) and not pin.spec.exact and not pin.spec.allows(version):
            held.append(f"is outside the pin {pin}")
        for requirement in project.config.requirements:
            if requirement.constraint.allows(current) and not requirement.constraint.allows(version):
                held.append(f"is outside required_version {requirement.constraint.text}")
    held += [objection(version) or "" for objection in objections]
    breaks, warns, fixes = (list(dict.fromkeys(names)) for names in (breaks, warns, fixes))
    return Candidate(version, breaks, warns, fixes, max(held, key=len))


def _best(projects: list[Project], current: Version, candidates: list[Candidate], *, asked: bool) -> Version | None:
    """A doubt, or a wait for a first patch, is accepted only when asked for, or to get off a broken release."""
    if clean := [candidate for candidate in candidates if candidate.clean]:
        return clean[0].version
    if not asked and not any(project.engine.breaks(current) for project in projects):
        return None
    waiting = awaits_patch([])
    usable = (each for each in candidates if not each.breaks and each.held in ("", waiting(each.version)))
    return next((candidate.version for candidate in usable), None)


def _move(projects: list[Project], pin: Pin | None, locks: list[str], target: Version) -> None:
    first = projects[0]
    checksums = first.server.release(target).checksums if locks else {}
    for path in locks:
        write_lock(first.world, first.tool, Lock(path, target, checksums))
    if pin:
        old = str(pin.spec.exact)
        rewrite(pin, pin.spec.text.replace(old, str(target)) if old in pin.spec.text else str(target))
    for project in projects:
        remember(project.world, project.tool, LastRun(target, basis_of(project), project.directory))
