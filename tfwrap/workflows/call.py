"""One call of a shim, from the command line to what will be run."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tfwrap.base import debug
from tfwrap.base.errors import TfwrapError
from tfwrap.base.messages import Message
from tfwrap.base.settings import Checks
from tfwrap.base.tools import OPENTOFU, Tool
from tfwrap.base.versions import Version
from tfwrap.binaries.store import Binary
from tfwrap.facts.invocation import GUARDED, Invocation, read_invocation
from tfwrap.project import choosing
from tfwrap.project.addressing import AddressReview, as_typed, review_addresses
from tfwrap.project.offers import installed_offer
from tfwrap.project.session import Root, Session
from tfwrap.project.shim_release import shim_release
from tfwrap.project.state_reader import StateReader
from tfwrap.selection.choice import Choice
from tfwrap.selection.other_tool import opentofu_is_wanted
from tfwrap.selection.remembering import Announcement

if TYPE_CHECKING:
    from tfwrap.project.findings import Reported
    from tfwrap.project.tested_modules import TestedModules
    from tfwrap.rules.engine import Engine


class Decision(NamedTuple):
    root: Root
    invocation: Invocation
    choice: Choice
    announcement: Announcement | None
    notices: list[Message]
    findings: list["Reported"]
    addresses: AddressReview
    stop: bool

    @property
    def stopped_by_policy(self) -> bool:
        problems: list[Reported | Message] = [*self.notices, *self.findings]
        return any(problem.policy and problem.severity == "error" for problem in problems)


def decide(session: Session, tool: Tool, args: Sequence[str]) -> Decision:
    invocation = read_invocation(args, session.world)
    root = Root(tool, invocation.directory)
    settings = session.settings(root)
    debug.log(f"command: {tool.command} {invocation.subcommand}, in {root.directory}; checks: {settings.checks}")
    choice = shim_release(session, root, invocation)
    invocation = read_invocation(args, session.world, release=(tool, choice.version))
    announcement = choosing.announce(session, root, choice, invocation)
    binary = partial(choosing.binary_of, session, root, choice)
    state = StateReader(session, root, invocation, binary)
    notices = [_cut_short(tool, *each) for each in invocation.cut_short]
    findings: list[Reported] = []
    addresses = as_typed(session, invocation)
    checked = settings.checks is not Checks.OFF and not _runs_elsewhere(session, invocation)
    if invocation.operation in GUARDED and (checked or settings.policy):
        try:
            engine = session.engine(root, invocation, state.read)
            if checked and session.saved_plan(invocation):
                from tfwrap.project.mismatches import plan_mismatch

                findings += plan_mismatch(session, root, invocation, choice.version)
            tested = _tested(session, engine)
            findings += _findings(session, root, engine, tested, choice.version, only_policy=not checked)
            notices += _gaps(engine, tested, choice.version, has_policy=bool(settings.policy))
        except Exception as error:
            notices.append(_own_fault(session, error, has_policy=bool(settings.policy)))
    if not _runs_elsewhere(session, invocation):  # even with checks off, for patterns and -exclude
        try:
            addresses = review_addresses(session, root, invocation, choice.version, binary, state)
        except Exception as error:
            notices.append(_own_fault(session, error))
    notices += [Message("warning", complaint) for complaint in dict.fromkeys(session.complaints(root))]
    problems: list[Reported | Message] = [*notices, *findings, *addresses.messages]
    stop = any(_stops(problem, invocation, settings.checks) for problem in problems)
    return Decision(root, invocation, choice, announcement, notices, findings, addresses, stop)


def binary_for(session: Session, decision: Decision) -> str:
    """Get the binary and remember the choice. This comes last, so that no download is waited for and then refused."""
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
    """Fail Terragrunt's test for OpenTofu, unless OpenTofu is wanted here.

    Terragrunt runs `tofu -version` with its output discarded, and takes success to mean that OpenTofu is in use.
    """
    world = session.world
    if tool is not OPENTOFU or list(args) != ["-version"] or opentofu_is_wanted(world, world.cwd):
        return
    world.repeatable = False  # the warm path would give this answer to a probe
    if output_discarded:
        raise TfwrapError(
            "`tofu -version` with its output discarded is how Terragrunt looks for OpenTofu, and nothing here asks "
            "for OpenTofu alone. To use it, pin it with `tfwrap pin --tool opentofu`, or set TG_TF_PATH=tofu"
        )


def _cut_short(tool: Tool, variable: str, operator: str) -> Message:
    return Message(
        "warning", f"{tool.command} ignores all that follows the unquoted {operator} in {variable}; quote it"
    )


def _runs_elsewhere(session: Session, invocation: Invocation) -> bool:
    """Whether the command may name another directory's configuration, as an operand could before 0.15."""
    return bool(invocation.named_folders) and session.saved_plan(invocation) is None


def _tested(session: Session, engine: "Engine") -> "TestedModules | None":
    if not engine.context.runs("test"):
        return None
    from tfwrap.project.tested_modules import tested_modules

    return tested_modules(session, engine)


def _findings(
    session: Session,
    root: Root,
    engine: "Engine",
    tested: "TestedModules | None",
    version: Version,
    *,
    only_policy: bool,
) -> "list[Reported]":
    found = []
    for each in [engine, *tested.engines] if tested else [engine]:
        found += _findings_of(session, root, each, version, only_policy)
    return list(dict.fromkeys(found))  # several runs may name one module


def _findings_of(
    session: Session, root: Root, engine: "Engine", version: Version, only_policy: bool
) -> "list[Reported]":
    if only_policy:
        from tfwrap.project.policy import policy_findings

        found = policy_findings(engine, version)
    else:
        found = engine.findings(version)
    found = [finding for finding in found if finding.severity != "note"]
    debug.log(f"findings: {', '.join(finding.rule.id for finding in found) or 'none'}")
    if not found:
        return []
    from tfwrap.mending.described import describe_all

    return describe_all(session, root, engine, found, version)


def _gaps(engine: "Engine", tested: "TestedModules | None", version: Version, *, has_policy: bool) -> list[Message]:
    """What the findings could not take into account."""
    if has_policy:
        from tfwrap.project.policy import policy_obstacles

        if obstacles := policy_obstacles(engine, version, tested):
            return [Message("error", obstacle, policy=True) for obstacle in obstacles]
    return [Message("warning", f"not checked: {what}") for _, what in engine.unchecked(limits_only=True)]


def _own_fault(session: Session, error: Exception, *, has_policy: bool = False) -> Message:
    """Report a fault in tfwrap. It stops the command only where it would otherwise be a way round a policy."""
    session.world.repeatable = False
    debug.fault(error)
    text = f"this command was not fully checked: {type(error).__name__} in tfwrap; {debug.VARIABLE}=1 shows where"
    return Message("error" if has_policy else "warning", text, policy=has_policy)


def _stops(problem: "Reported | Message", invocation: Invocation, checks: Checks) -> bool:
    if problem.severity != "error":
        return False
    if problem.policy:
        return True
    # A caller that asked for JSON gets the binary's own account of a failure.
    return checks is Checks.ON and not (problem.only_fails and invocation.enabled("json"))
