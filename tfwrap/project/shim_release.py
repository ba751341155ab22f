"""The release that a shim runs: the project's, unless the shim must not choose one at all."""

from functools import partial

from tfwrap.base.errors import TfwrapError
from tfwrap.base.messages import Message
from tfwrap.base.settings import Frozen
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.pins import winning_pin
from tfwrap.project.choosing import choose_release, lock_candidate, read_options, read_request, read_standing
from tfwrap.project.offers import Offering, installed_offer, live_offer
from tfwrap.project.session import Root, Session
from tfwrap.selection import other_tool, steps
from tfwrap.selection.choice import Choice, Origin
from tfwrap.selection.other_tool import Claim


def shim_release(
    session: Session, root: Root, invocation: Invocation | None, offering: Offering = live_offer
) -> Choice:
    claim = _other_tools_claim(session, root, invocation)
    if claim:
        return _as_without_tfwrap(session, root, invocation, claim)
    if _is_frozen(session, root):
        return _frozen_release(session, root, invocation)
    return choose_release(session, root, invocation, offering)


def shim_refusal(session: Session, root: Root, invocation: Invocation | None) -> Message | None:
    """Return why the shim would choose no release here. It is only a warning if the other tool's shim would."""
    claim = _other_tools_claim(session, root, invocation)
    if claim or _is_frozen(session, root):
        try:
            shim_release(session, root, invocation)
        except TfwrapError as error:
            return Message("warning" if claim else "error", str(error))
    return None


def _is_frozen(session: Session, root: Root) -> bool:
    frozen = session.settings(root).frozen
    if frozen is Frozen.IF_LOCKED:
        return lock_candidate(session, root) is not None
    return frozen is Frozen.ON


def _other_tools_claim(session: Session, root: Root, invocation: Invocation | None) -> Claim | None:
    """Return the other tool's claim on the project, unless a pin, a variable or a saved plan asks for this one."""
    world = session.world
    pin = winning_pin(world, root.tool, root.directory)
    if (pin and not pin.path) or session.saved_plan(invocation):
        return None
    return other_tool.nearer_claim_of_other_tool(world, root.tool, root.directory)


def _as_without_tfwrap(session: Session, root: Root, invocation: Invocation | None, claim: Claim) -> Choice:
    """In a project of the other tool, choose what the command would have run with no shim, or refuse."""
    overruled = other_tool.claim_on(session.world, root.tool, root.directory)  # a pin or a lock farther up
    if overruled or _is_frozen(session, root) or not other_tool.ran_without_tfwrap(session.world, root.tool):
        raise other_tool.wrong_tool(root.tool, claim)
    request = read_request(session, root, invocation)
    standing = read_standing(session, root, invocation)
    options = read_options(session, root, invocation, partial(installed_offer, session, root, request))
    choice = steps.pinned_release(request, standing.on_path) or steps.users_own_release(request, standing, options)
    if choice is None:
        raise other_tool.wrong_tool(root.tool, claim)
    return choice


def _frozen_release(session: Session, root: Root, invocation: Invocation | None) -> Choice:
    """Choose the lock's release, or one that the project names exactly, and no other."""
    request = read_request(session, root, invocation)
    standing = read_standing(session, root, invocation)._replace(saved_plan=None)
    options = read_options(session, root, invocation, partial(installed_offer, session, root, request))
    choice = steps.pinned_release(request, standing.on_path) or steps.fixed_release(request, standing, options)
    lock = standing.lock
    if choice and choice.origin is not Origin.SYSTEM_PIN:
        return choice
    if choice and lock and choice.version == lock.version:
        return choice
    if lock is None:
        problem = f"this project has no exact pin and no lock for {root.tool.title}"
    else:
        problem = f"{lock.version} in {lock.source} {request.objection_to(lock.version) or 'is not the one on PATH'}"
    raise TfwrapError(f"the setting `frozen` is on, and {problem}; run `tfwrap lock`, and commit the file")
