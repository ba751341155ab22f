"""The addresses in one command: what to rewrite, and what to say about them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from tfwrap.base.messages import Message
from tfwrap.base.settings import Checks
from tfwrap.base.versions import Version
from tfwrap.binaries.store import Binary
from tfwrap.facts.invocation import Invocation
from tfwrap.project.session import Root, Session
from tfwrap.project.state_reader import StateReader

if TYPE_CHECKING:
    from tfwrap.addresses.arguments import Repairs

ADDRESS_RULE = "address"  # its name in a waiver
_ADDRESS_FLAGS = ("target", "target-file", "replace", "exclude", "exclude-file", "module")
_ADDRESS_COMMANDS = ("taint", "untaint", "import", "state")


class AddressReview(NamedTuple):
    """The command as it will run, and the messages about it. An error stops it."""

    words: list[int | str]  # each is an index into the arguments as typed, or new text
    environ: dict[str, str]
    messages: list[Message]


def as_typed(session: Session, invocation: Invocation) -> AddressReview:
    return AddressReview(list(range(len(invocation.args))), dict(session.world.environ), [])


def review_addresses(
    session: Session,
    root: Root,
    invocation: Invocation,
    version: Version,
    binary: Callable[[], Binary] | None,
    state: StateReader | None = None,
) -> AddressReview:
    """Repair or refuse the command's addresses.

    `binary` gives the chosen binary, and may download it. It is None where none may run, as in `check`.

    With checks off, only patterns and the flags that this release lacks are looked at.
    """
    settings = session.settings(root)
    if not _needs_review(invocation, checks_are_off=settings.checks is Checks.OFF) or session.saved_plan(invocation):
        return as_typed(session, invocation)
    from tfwrap.addresses.arguments import Scrutiny, repair
    from tfwrap.addresses.inventory import Inventory
    from tfwrap.addresses.judge import AddressJudge
    from tfwrap.objects.address import dialect_of

    scrutiny = Scrutiny.FULL
    if settings.checks is Checks.OFF:
        scrutiny = Scrutiny.NONE
    elif ADDRESS_RULE in settings.ignore:
        scrutiny = Scrutiny.WAIVED
    state = state or StateReader(session, root, invocation, binary)
    inventory = Inventory(session.world, session.configuration(root, invocation), invocation, state.read)
    judge = AddressJudge(inventory, dialect_of(root.tool, version))
    repairs = repair(judge, invocation, version, scrutiny, has_binary=binary is not None)
    if any(message.lines for message in repairs.messages):
        session.world.repeatable = False  # they show keys, which may come from variables or the state
    return _with_repairs(session, invocation, repairs)


def _needs_review(invocation: Invocation, *, checks_are_off: bool) -> bool:
    flags = [flag for flag in invocation.flags if flag.name in _ADDRESS_FLAGS]
    operands = invocation.operands if invocation.operation in _ADDRESS_COMMANDS else ()
    if not checks_are_off:
        return bool(flags or operands)
    texts = [flag.setting for flag in flags] + [word.text for word in operands]
    may_be_foreign = any(flag.name in ("target-file", "exclude", "exclude-file") for flag in flags)
    return may_be_foreign or any("*" in text for text in texts)


def _with_repairs(session: Session, invocation: Invocation, repairs: "Repairs") -> AddressReview:
    unchanged = as_typed(session, invocation)._replace(messages=repairs.messages)
    if not repairs.edits:
        return unchanged
    from tfwrap.addresses.command_line import edited, room_left

    environ = dict(session.world.environ)
    words = edited(invocation.args, environ, repairs.edits, invocation.flags_start)
    room = room_left([invocation.args[word] if isinstance(word, int) else word for word in words], environ)
    if room < 0:
        problem = (
            f"the addresses are {-room:,} bytes too long for a command line on this system; "
            "name whole resources or modules, or do the work in parts"
        )
        return unchanged._replace(messages=[*repairs.messages, Message("error", problem, only_fails=True)])
    return AddressReview(words, environ, repairs.messages)
