"""The addresses in one command: what to rewrite, and what to say about them."""

from collections.abc import Callable
from typing import NamedTuple

from tfwrap.base.messages import Message
from tfwrap.base.versions import Version
from tfwrap.binaries.store import Binary
from tfwrap.facts.invocation import Invocation
from tfwrap.workflows.session import Root, Session

ADDRESS_RULE = "address"  # its name in a waiver
_ADDRESS_FLAGS = ("target", "replace", "exclude", "module")
_ADDRESS_COMMANDS = ("taint", "untaint", "import", "state")


class AddressReview(NamedTuple):
    """The command as it will run, and the messages about it. An error stops it."""

    words: list[int | str]  # each is an index into the arguments as typed, or new text
    environ: dict[str, str]
    messages: list[Message]


def as_typed(session: Session, invocation: Invocation) -> AddressReview:
    return AddressReview(list(range(len(invocation.args))), dict(session.world.environ), [])


def review_addresses(
    session: Session, root: Root, invocation: Invocation, version: Version, binary: Callable[[], Binary] | None
) -> AddressReview:
    """`binary` gives the chosen binary, and may download it. It is None where none may run, as in `check`."""
    review = as_typed(session, invocation)
    has_flag = any(flag.name in _ADDRESS_FLAGS for flag in invocation.flags)
    has_operand = invocation.operation in _ADDRESS_COMMANDS and bool(invocation.operands)
    if not (has_flag or has_operand) or session.saved_plan(invocation):
        return review
    from tfwrap.addresses.arguments import edited, repair

    edits, messages = repair(session.world, session.configuration(root, invocation), invocation, version)
    if ADDRESS_RULE in session.settings(root).ignore:
        messages = [message for message in messages if not message.severity]
    if any(message.lines for message in messages):
        session.world.repeatable = False  # suggestions show keys, which may come from variables
    words = edited(invocation.args, review.environ, edits) if edits else review.words
    return AddressReview(list(words), review.environ, messages)
