"""Findings about the chosen release itself: a saved plan that it cannot apply, and a lock that is out of date."""

from typing import TYPE_CHECKING

from tfwrap.base.versions import Version
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.lock import find_lock, locked_modules
from tfwrap.facts.pin_formats import line_of
from tfwrap.facts.pins import file_pins
from tfwrap.project.choosing import read_request
from tfwrap.project.session import Root, Session
from tfwrap.selection.choice import Choice

if TYPE_CHECKING:
    from tfwrap.facts.module_drift import Drift
    from tfwrap.project.findings import Reported

PLAN_RULE = "saved-plan-release"
LOCK_RULE = "stale-lock"


def plan_mismatch(session: Session, root: Root, invocation: Invocation | None, version: Version) -> "list[Reported]":
    plan = session.saved_plan(invocation)
    if invocation is None or invocation.subcommand != "apply" or plan is None or plan.version in (None, version):
        return []
    if PLAN_RULE in session.settings(root).ignore:
        return []
    from tfwrap.project.findings import Reported

    title = root.tool.title
    finding = Reported(
        rule=PLAN_RULE,
        severity="error",
        message=f"{session.world.shown(plan.path)} was saved by {plan.version}, and {title} {version} cannot apply it",
        release=f"{title} {version}",
        explanation="A saved plan can be applied only by the release that made it.",
        workaround=f"Plan again on {version}, or apply this plan with TFWRAP_VERSION={plan.version}.",
    )
    return [finding]


def lock_mismatch(session: Session, root: Root, choice: Choice) -> "list[Reported]":
    """Report a lock that the project's files rule out. A variable says nothing of those, so it is left out."""
    if LOCK_RULE in session.settings(root).ignore:
        return []
    return release_mismatch(session, root, choice) + _module_mismatches(session, root, choice)


def _module_mismatches(session: Session, root: Root, choice: Choice) -> "list[Reported]":
    lock = locked_modules(session.world, root.directory)
    if not lock:
        return []
    from tfwrap.project.module_lock import module_drift

    return [module_mismatch(session, root, choice, drift) for drift in module_drift(session, root, lock)]


def module_mismatch(session: Session, root: Root, choice: Choice, drift: "Drift") -> "Reported":
    from tfwrap.project.findings import Reported, locate
    from tfwrap.project.module_lock import problem, remedy

    return Reported(
        rule=LOCK_RULE,
        severity="error",
        message=problem(drift),
        release=f"{root.tool.title} {choice.version}",
        location=locate(session.world, drift.call.block.place),
        explanation="Another machine may run a different version of this module.",
        workaround=f"{remedy(drift)[0].upper()}{remedy(drift)[1:]}.",
    )


def release_mismatch(session: Session, root: Root, choice: Choice) -> "list[Reported]":
    """Report a lock that the project's files rule out. A variable says nothing of those, so it is left out."""
    from tfwrap.project.findings import Location, Reported

    world = session.world
    lock = find_lock(world, root.tool, root.directory)
    if lock is None:
        return []
    pin = next(file_pins(world, root.tool, root.directory), None)
    if pin and (pin.spec.system or any(spec.allows(lock.version) for spec in pin.fallbacks)):
        return []
    objection = read_request(session, root, None, pin)._replace(pin=pin).objection_to(lock.version)
    if objection is None:
        return []
    line = line_of(world.text(lock.path) or "", root.tool.name, lock.version)
    finding = Reported(
        rule=LOCK_RULE,
        severity="error",
        message=f"the lock's {root.tool.title} {lock.version} {objection}",
        release=f"{root.tool.title} {choice.version}",
        location=Location(world.shown(lock.path), line, 1, f'version = "{lock.version}"', 0, ""),
        explanation="The lock is passed over, so each machine may run a different release.",
        workaround="Run `tfwrap lock`, and commit the file.",
    )
    return [finding]
