"""One call of a shim, from the command line to what will be run."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from tfwrap.base.messages import Message
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.binaries.store import Binary
from tfwrap.facts.invocation import GUARDED, Invocation, read_invocation
from tfwrap.facts.lock import find_lock
from tfwrap.workflows.addressing import AddressReview, as_typed, review_addresses
from tfwrap.workflows.choosing import choose_release
from tfwrap.workflows.project import Project
from tfwrap.workflows.resolve import Choice, choose, keep
from tfwrap.workflows.session import Root, Session

if TYPE_CHECKING:
    from tfwrap.workflows.findings import Reported

_TAKE_NO_OPERAND = ("init", "get", "validate", "plan", "apply", "destroy", "refresh", "graph")


class Decision(NamedTuple):
    root: Root
    invocation: Invocation
    choice: Choice
    notices: list[Message]
    findings: "list[Reported]"
    addresses: AddressReview
    stop: bool


def decide(session: Session, tool: Tool, args: Sequence[str]) -> Decision:
    invocation = read_invocation(args, session.world)
    root = Root(tool, invocation.directory)
    checks = session.settings(root).checks
    choice = choose_release(session, root, invocation)
    notices = [Message("", choice.notice)] if choice.notice else []
    findings: list[Reported] = []
    addresses = as_typed(session, invocation)
    if checks != "off" and not _runs_elsewhere(session, invocation):
        try:
            findings = _check_rules(session, root, invocation, choice.version, notices)
        except Exception as error:
            notices.append(_own_fault(session, error))
        try:
            addresses = review_addresses(
                session, root, invocation, choice.version, lambda: _obtain(session, root, choice)
            )
        except Exception as error:
            notices.append(_own_fault(session, error))
    notices += [Message("warning", complaint) for complaint in dict.fromkeys(session.complaints(root))]
    problems: list[Reported | Message] = [*findings, *addresses.messages]
    stop = checks == "on" and any(_stops(problem, invocation) for problem in problems)
    return Decision(root, invocation, choice, notices, findings, addresses, stop)


def binary_for(session: Session, decision: Decision) -> str:
    """Only now, so that nobody waits for a download that is then refused."""
    binary = _obtain(session, decision.root, decision.choice)
    keep(Project(session, *decision.root), decision.choice)
    return binary.path


def installed_binary(session: Session, tool: Tool, args: Sequence[str]) -> Binary | None:
    """The binary that this call would run, if it is here already. Nothing is fetched or remembered."""
    invocation = read_invocation(args, session.world)
    root = Root(tool, invocation.directory)
    choice = choose(Project(session, *root, invocation), online=False)
    return choice.binary or session.releases(root).machine.find(choice.version)


def _obtain(session: Session, root: Root, choice: Choice) -> Binary:
    lock = find_lock(session.world, root.tool, root.directory)
    return session.releases(root).obtain(choice.version, lock, choice.binary)


def _runs_elsewhere(session: Session, invocation: Invocation) -> bool:
    """Before 0.15 an operand could name the configuration's directory, so the one here may be beside the point."""
    if invocation.values("config"):
        return True
    has_operand = invocation.subcommand in _TAKE_NO_OPERAND and bool(invocation.operands)
    return has_operand and session.saved_plan(invocation) is None


def _check_rules(
    session: Session, root: Root, invocation: Invocation, version: Version, notices: list[Message]
) -> "list[Reported]":
    if invocation.operation not in GUARDED:
        return []
    engine = session.engine(root, invocation)
    findings = [finding for finding in engine.findings(version) if finding.severity != "note"]
    notices += [Message("warning", f"not checked: {what}") for _, what in engine.unchecked(limits_only=True)]
    if not findings:
        return []
    from tfwrap.workflows.findings import describe

    return [describe(engine, finding, version) for finding in findings]


def _own_fault(session: Session, error: Exception) -> Message:
    """A fault in tfwrap must not stand in a command's way."""
    session.world.repeatable = False
    return Message("warning", f"this command was not fully checked: {type(error).__name__} in tfwrap")


def _stops(problem: "Reported | Message", invocation: Invocation) -> bool:
    """A caller that asked for JSON gets the binary's own account of a failure."""
    return problem.severity == "error" and not (problem.only_fails and invocation.enabled("json"))
