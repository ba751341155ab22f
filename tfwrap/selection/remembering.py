"""What a command changes in the memory of its project, and what the user is told about its release."""

from typing import NamedTuple

from tfwrap.base.versions import Version
from tfwrap.facts.history import Memory
from tfwrap.facts.invocation import Invocation
from tfwrap.selection.choice import Candidate, Choice, Origin
from tfwrap.selection.steps import default_note

_WRITE_STATE = ("apply", "destroy", "refresh", "import", "taint", "untaint")
_STATE_SUBCOMMANDS_THAT_WRITE = ("state mv", "state rm", "state push", "state replace-provider", "state migrate")
_NEVER_READ_STATE = ("", "version", "fmt", "login", "logout", "metadata functions")


class Announcement(NamedTuple):
    """Why a release is worth a line on stderr."""

    choice: Choice
    was: Version | None  # the release that ran here last, or that last wrote the state
    newer_state: Version | None  # the local state's writer, if it is newer
    other_lock: Candidate | None  # the lock, if it has another release
    becomes_own: bool  # the release is for one command, but that command writes state


def writes_state(invocation: Invocation | None) -> bool:
    if invocation is None or invocation.enabled("dry-run"):
        return False
    if invocation.subcommand == "init":
        return invocation.enabled("migrate-state") or invocation.enabled("force-copy")
    return invocation.subcommand in (*_WRITE_STATE, *_STATE_SUBCOMMANDS_THAT_WRITE)


def concerns_project(invocation: Invocation | None) -> bool:
    return invocation is None or invocation.subcommand not in _NEVER_READ_STATE


def after_command(memory: Memory, choice: Choice, invocation: Invocation | None) -> Memory:
    if choice.limits_set_aside:
        return memory
    if writes_state(invocation):
        return after_upgrade(memory, choice)._replace(last_wrote=choice.version)
    is_for_project = concerns_project(invocation) and choice.origin is not Origin.SAVED_PLAN
    if is_for_project or choice.origin is Origin.FIRST_CHOICE:
        return _with_choice(memory, choice)
    return memory._replace(last_ran=choice.version)


def after_upgrade(memory: Memory, choice: Choice) -> Memory:
    """Return the memory with the chosen release as the project's own."""
    return _with_choice(memory, choice)._replace(release=choice.version, default=default_note(choice.request.default))


def _with_choice(memory: Memory, choice: Choice) -> Memory:
    key = choice.request.key
    others = {other: version for other, version in memory.choices.items() if other != key}
    return memory._replace(choices=others | {key: choice.version}, last_ran=choice.version)


def announcement(
    choice: Choice, memory: Memory, lock: Candidate | None, writer: Version | None, invocation: Invocation | None
) -> Announcement | None:
    """Work out what to tell the user about a choice. `writer` is the release that wrote the local state."""
    version = choice.version
    earlier = [memory.last_ran or memory.release]
    if writes_state(invocation):
        earlier.insert(0, writer or memory.last_wrote or memory.release)
    was = next((each for each in earlier if each and each != version), None)
    newer_state = writer if writer and version.core < writer.core else None
    other_lock = lock if lock and lock.version != version else None
    if not (was or newer_state or other_lock or choice.unobtainable or choice.origin is Origin.FIRST_CHOICE):
        return None
    pin = choice.request.pin
    one_off = choice.origin is Origin.SAVED_PLAN or (pin is not None and not pin.path)
    return Announcement(choice, was, newer_state, other_lock, bool(was) and one_off and writes_state(invocation))
