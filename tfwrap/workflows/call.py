"""One call of a shim, from the command line to what will be run."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tfwrap.base import debug
from tfwrap.base.errors import TfwrapError
from tfwrap.base.messages import Message
from tfwrap.base.tools import OPENTOFU, Tool
from tfwrap.base.versions import Version
from tfwrap.binaries.store import Binary
from tfwrap.facts.invocation import GUARDED, Invocation, read_invocation
from tfwrap.selection.choice import Choice
from tfwrap.selection.other_tool import opentofu_is_wanted
from tfwrap.selection.remembering import Announcement
from tfwrap.workflows import choosing
from tfwrap.workflows.addressing import AddressReview, as_typed, review_addresses
from tfwrap.workflows.mismatches import plan_mismatch
from tfwrap.workflows.offers import installed_offer
from tfwrap.workflows.session import Root, Session
from tfwrap.workflows.shim_release import shim_release
from tfwrap.workflows.state_reader import StateReader

if TYPE_CHECKING:
    from tfwrap.facts.state import State
    from tfwrap.workflows.findings import Reported

_TAKE_NO_OPERAND = ("init", "get", "validate", "plan", "apply", "destroy", "refresh", "graph")


class Decision(NamedTuple):
    root: Root
    invocation: Invocation
    choice: Choice
    announcement: Announcement | None
    notices: list[Message]
    findings: "list[Reported]"
    addresses: AddressReview
    stop: bool


def decide(session: Session, tool: Tool, args: Sequence[str]) -> Decision:
    invocation = read_invocation(args, session.world)
    root = Root(tool, invocation.directory)
    settings = session.settings(root)
    debug.log(f"command: {tool.command} {invocation.subcommand}, in {root.directory}; checks: {settings.checks}")
    choice = shim_release(session, root, invocation)
    announcement = choosing.announce(session, root, choice, invocation)
    binary = partial(choosing.binary_of, session, root, choice)
    state = StateReader(session, root, invocation, binary)
    notices: list[Message] = []
    findings: list[Reported] = []
    addresses = as_typed(session, invocation)
    if settings.checks != "off" and not _runs_elsewhere(session, invocation):
        try:
            findings = _check_rules(session, root, invocation, choice.version, state.read, notices)
        except Exception as error:
            notices.append(_own_fault(session, error))
        try:
            addresses = review_addresses(session, root, invocation, choice.version, binary)
        except Exception as error:
            notices.append(_own_fault(session, error))
    notices += [Message("warning", complaint) for complaint in dict.fromkeys(session.complaints(root))]
    problems: list[Reported | Message] = [*findings, *addresses.messages]
    stop = settings.checks == "on" and any(_stops(problem, invocation) for problem in problems)
    return Decision(root, invocation, choice, announcement, notices, findings, addresses, stop)


def binary_for(session: Session, decision: Decision) -> str:
    """Only now, so that nobody waits for a download that is then refused."""
    binary = choosing.binary_of(session, decision.root, decision.choice)
    choosing.keep_choice(session, decision.root, decision.choice, decision.invocation)
    debug.log(f"binary: {binary.path}, from {binary.origin}")
    return binary.path


def installed_binary(session: Session, tool: Tool, args: Sequence[str]) -> Binary | None:
    """The binary that this call would run, if it is here already. Nothing is fetched or remembered."""
    invocation = read_invocation(args, session.world)
    root = Root(tool, invocation.directory)
    choice = shim_release(session, root, invocation, installed_offer)
    return choice.binary or session.releases(root).machine.find(choice.version)


def guard_terragrunts_probe(session: Session, tool: Tool, args: Sequence[str], *, output_discarded: bool) -> None:
    """Terragrunt runs `tofu -version` with its output discarded, and takes success to mean that OpenTofu is in use."""
    world = session.world
    if tool is not OPENTOFU or list(args) != ["-version"] or opentofu_is_wanted(world, world.cwd):
        return
    world.repeatable = False  # the warm path would give this answer to a probe
    if output_discarded:
        raise TfwrapError(
            "`tofu -version` with its output discarded is how Terragrunt looks for OpenTofu, and nothing here asks "
            "for OpenTofu alone. To use it, pin it with `tfwrap pin --tool opentofu`, or set TG_TF_PATH=tofu"
        )


def _runs_elsewhere(session: Session, invocation: Invocation) -> bool:
    """Before 0.15 an operand could name the configuration's directory, so the one here may be beside the point."""
    if invocation.values("config"):
        return True
    has_operand = invocation.subcommand in _TAKE_NO_OPERAND and bool(invocation.operands)
    return has_operand and session.saved_plan(invocation) is None


def _check_rules(
    session: Session,
    root: Root,
    invocation: Invocation,
    version: Version,
    read_state: "Callable[[], State]",
    notices: list[Message],
) -> "list[Reported]":
    if invocation.operation not in GUARDED:
        return []
    mismatches = plan_mismatch(session, root, invocation, version)
    engine = session.engine(root, invocation, read_state)
    findings = [finding for finding in engine.findings(version) if finding.severity != "note"]
    notices += [Message("warning", f"not checked: {what}") for _, what in engine.unchecked(limits_only=True)]
    debug.log(f"findings: {', '.join(finding.rule.id for finding in findings) or 'none'}")
    if not findings:
        return mismatches
    from tfwrap.workflows.findings import describe

    return mismatches + [describe(engine, finding, version) for finding in findings]


def _own_fault(session: Session, error: Exception) -> Message:
    """A fault in tfwrap must not stand in a command's way."""
    session.world.repeatable = False
    debug.fault(error)
    fault = type(error).__name__
    return Message("warning", f"this command was not fully checked: {fault} in tfwrap; {debug.VARIABLE}=1 shows where")


def _stops(problem: "Reported | Message", invocation: Invocation) -> bool:
    """A caller that asked for JSON gets the binary's own account of a failure."""
    return problem.severity == "error" and not (problem.only_fails and invocation.enabled("json"))
