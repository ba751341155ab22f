"""The release for a root module: gathering what selection needs, and remembering what it chose."""

import os
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

from tfwrap.base import debug
from tfwrap.base.errors import TfwrapError
from tfwrap.base.settings import Checks
from tfwrap.base.versions import Version
from tfwrap.binaries.store import Binary
from tfwrap.facts.history import project_directory, recall, remember
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.lock import find_lock
from tfwrap.facts.pins import Pin, default_pin, terragrunt_constraint, winning_pin
from tfwrap.project.offers import Offering, installed_offer, live_offer, predicted_offer, requested_offer
from tfwrap.project.session import Root, Session
from tfwrap.selection import remembering, steps
from tfwrap.selection.choice import Candidate, Choice, Origin, chosen
from tfwrap.selection.first_choice import NothingAllowed, first_choice, possible_releases
from tfwrap.selection.objections import HasFindings
from tfwrap.selection.request import Request, limit_of_requirement, limit_of_terragrunt
from tfwrap.selection.sources import Offer, Options, StandingRelease

if TYPE_CHECKING:
    from tfwrap.rules.engine import Engine
    from tfwrap.rules.rule import Finding


def choose_release(
    session: Session, root: Root, invocation: Invocation | None = None, offering: Offering = live_offer
) -> Choice:
    """The release that this command runs on. The server is asked only if the project has none yet."""
    request = read_request(session, root, invocation)
    options = read_options(session, root, invocation, partial(offering, session, root, request))
    written = request.pin
    if written and written.fallbacks:
        request = read_request(session, root, invocation, steps.usable_pin(written, options))
    choice = steps.pinned_release(request, session.releases(root).machine.first_on_path)
    choice = choice or _floating(session, root, invocation, request, options)
    if written and request.spec is not written.spec:
        choice = choice._replace(unobtainable=written.spec.text)
    debug.log(f"release: {root.tool.title} {choice.version}, by {choice.origin.name} ({choice.source})")
    return choice


def predict_release(session: Session, root: Root, invocation: Invocation | None = None) -> Choice:
    """What the shim would choose, from what is known with no network."""
    try:
        return choose_release(session, root, invocation, predicted_offer)
    except NothingAllowed as error:
        request = read_request(session, root, invocation)
        if not (error.contradictory and request.pin):
            raise
        # The rules then show the constraint that the pin is at odds with, at its line.
        options = read_options(session, root, invocation, partial(predicted_offer, session, root, request))
        return _without_limits(request, read_standing(session, root, invocation), options)


def installed_release(session: Session, root: Root, invocation: Invocation | None = None) -> Choice:
    """What the shim would choose if nothing could be downloaded."""
    return choose_release(session, root, invocation, installed_offer)


def fresh_release(session: Session, root: Root, pin: Pin) -> Choice:
    """A first choice for this value, whatever the project has now."""
    request = read_request(session, root, None, pin)
    options = read_options(session, root, None, partial(requested_offer, session, root, request))
    standing = read_standing(session, root, None)
    return first_choice(request, options, standing.state_writer(), standing.last_writer)


def keep_choice(session: Session, root: Root, choice: Choice, invocation: Invocation | None = None) -> None:
    """Remember the release of a command that is about to run."""
    before = recall(session.world, root.tool, root.directory)
    if remembering.writes_state(invocation):
        choice = _with_default(session, root, choice)
    after = remembering.after_command(before, choice, invocation)
    if after.last_ran:
        remember(session.world, root.tool, root.directory, after)


def remember_upgrade(session: Session, root: Root, version: Version) -> None:
    """Make a release the project's own. Call it once the pins and the lock are written."""
    edited = Session(session.world.with_overlay({}))
    choice = chosen(Candidate(version, Origin.UPGRADE, ""), read_request(edited, root, None))
    memory = recall(edited.world, root.tool, root.directory)
    after = remembering.after_upgrade(memory, _with_default(edited, root, choice))
    remember(edited.world, root.tool, root.directory, after)
    session.world.forget(session.world.writable_home or "")


def forget_default(session: Session, root: Root) -> None:
    """Forget the default that this project noted, so that `use` takes effect even when it names that one again."""
    memory = recall(session.world, root.tool, root.directory)
    if memory.default:
        remember(session.world, root.tool, root.directory, memory._replace(default=""))


def announce(
    session: Session, root: Root, choice: Choice, invocation: Invocation | None = None
) -> remembering.Announcement | None:
    writer = state_writer(session, root, invocation) if remembering.concerns_project(invocation) else None
    memory = recall(session.world, root.tool, root.directory)
    return remembering.announcement(choice, memory, lock_candidate(session, root), writer, invocation)


def binary_of(session: Session, root: Root, choice: Choice) -> Binary:
    """Return the chosen binary, downloading it if need be. If it cannot be had, no other release stands in."""
    lock = find_lock(session.world, root.tool, root.directory)
    try:
        return session.releases(root).obtain(choice.version, lock, choice.binary)
    except TfwrapError as error:
        if choice.origin not in (Origin.REMEMBERED, Origin.STATE):
            raise
        raise TfwrapError(f"{error}. It is this project's release; `tfwrap pin V` gives it another") from None


def read_request(session: Session, root: Root, invocation: Invocation | None, pin: Pin | None = None) -> Request:
    """Read what the project asks for. The configuration is read only for a pin that leaves a choice."""
    world = session.world
    pin = pin or winning_pin(world, root.tool, root.directory)
    if pin and (pin.spec.exact or pin.spec.system):
        return Request(root.tool, pin)
    config = session.configuration(root, invocation)
    in_root = config.root.folder.requirements
    limits = [limit_of_requirement(world, each, in_root=each in in_root) for each in config.requirements]
    if pin and pin.path and pin.spec.needs_requirement and not limits:
        # A module with no constraint of its own takes that of the folder which holds the pin.
        beside_pin = session.configuration(root._replace(directory=os.path.dirname(pin.path)))
        limits = [limit_of_requirement(world, each, in_root=True) for each in beside_pin.requirements]
    unit = session.unit(root._replace(directory=project_directory(root.directory)))
    if constraint := terragrunt_constraint(world, root.directory, unit):
        limits.append(limit_of_terragrunt(constraint))
    default = None if pin else default_pin(world, root.tool, root.directory)
    request = Request(root.tool, pin, tuple(limits), default, bool(config.root.folder.files))
    left = [limit_of_requirement(world, each, in_root=False) for each in session.loader.left_by_init(config)]
    narrowed = request._replace(limits=(*limits, *left))
    if left and narrowed.allows_any(possible_releases(narrowed, session.catalogue(root).releases(root.tool))):
        return narrowed
    return request


def lock_candidate(session: Session, root: Root) -> Candidate | None:
    lock = find_lock(session.world, root.tool, root.directory)
    return lock and Candidate(lock.version, Origin.LOCK, session.world.shown(lock.path))


def state_writer(session: Session, root: Root, invocation: Invocation | None) -> Version | None:
    from tfwrap.facts import state

    path = state.local_state_path(session.configuration(root, invocation), invocation, session.world)
    return state.state_writer(path, session.world)


def _floating(
    session: Session, root: Root, invocation: Invocation | None, request: Request, options: Options
) -> Choice:
    standing = read_standing(session, root, invocation)
    try:
        return steps.floating_release(request, standing, options)
    except NothingAllowed as error:
        if not error.contradictory or _enforces_limits(invocation):
            raise
        return _without_limits(request, standing, options)


def _enforces_limits(invocation: Invocation | None) -> bool:
    from tfwrap.rules.engine import REQUIRED_VERSION

    return invocation is None or invocation.operation in REQUIRED_VERSION.commands


def _without_limits(request: Request, standing: StandingRelease, options: Options) -> Choice:
    return steps.floating_release(request._replace(limits=()), standing, options)._replace(limits_set_aside=True)


def _with_default(session: Session, root: Root, choice: Choice) -> Choice:
    """Add the default to a choice, even if a pin hides it, so that it is not taken for a new one later."""
    try:
        default = default_pin(session.world, root.tool, root.directory)
    except TfwrapError:
        return choice
    return choice._replace(request=choice.request._replace(default=default))


def read_standing(session: Session, root: Root, invocation: Invocation | None) -> StandingRelease:
    world = session.world
    plan = session.saved_plan(invocation)
    planned = None
    if plan and plan.version:
        planned = Candidate(plan.version, Origin.SAVED_PLAN, world.shown(plan.path))
    return StandingRelease(
        saved_plan=planned,
        lock=lock_candidate(session, root),
        memory=recall(world, root.tool, root.directory),
        on_path=cache(session.releases(root).machine.first_on_path),
        state_writer=cache(partial(state_writer, session, root, invocation)),
    )


def read_options(session: Session, root: Root, invocation: Invocation | None, offer: Callable[[], Offer]) -> Options:
    settings = session.settings(root)
    engine = cache(partial(_engine_for_any_command, session, root, invocation))

    def matches(findings: "list[Finding]") -> HasFindings | None:
        first_places: dict[str, str] = {}
        for finding in findings:
            if settings.checks is Checks.OFF and finding.rule.owner != "policy":
                continue
            first_places.setdefault(finding.rule.id, finding.cited(session.world))
        return HasFindings(tuple(first_places.values())) if first_places else None

    def changes_between(old: Version | None, new: Version) -> HasFindings | None:
        if old is None or not checked:
            return None
        return matches([finding for finding in engine().crossed(old, new) if finding.rule.kind == "change"])

    checked = settings.checks is not Checks.OFF or bool(settings.policy)
    return Options(
        offer=cache(offer),
        known=cache(lambda: session.catalogue(root).releases(root.tool)),
        is_installed=lambda version: session.releases(root).machine.find(version) is not None,
        errors_on=lambda version: matches(engine().breaks(version)) if checked else None,
        doubts_on=lambda version: matches(engine().doubts(version)) if checked else None,
        changes_between=changes_between,
    )


def _engine_for_any_command(session: Session, root: Root, invocation: Invocation | None) -> "Engine":
    """Return an engine that judges every command, with this command's variables."""
    if invocation is None:
        return session.engine(root)
    from tfwrap.rules.context import Context
    from tfwrap.rules.engine import Engine

    context = Context(session.configuration(root, invocation), session.world, variables_of=invocation)
    return Engine(session.catalogue(root), context, session.settings(root).ignore)
