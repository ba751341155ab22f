"""Where the steps of selection look. Each is a function, since most calls need only the first few."""

from collections.abc import Callable
from typing import NamedTuple

from tfwrap.base.versions import Version
from tfwrap.binaries.store import Binary
from tfwrap.facts.history import Memory
from tfwrap.selection.choice import Candidate
from tfwrap.selection.objections import HasFindings


class Offer(NamedTuple):
    """The releases to choose from."""

    versions: set[Version]
    unlisted: str = ""  # why the server's are not among them


class StandingRelease(NamedTuple):
    """What may already give a floating project its release."""

    saved_plan: Candidate | None
    lock: Candidate | None
    memory: Memory
    on_path: Callable[[], Binary | None]
    state_writer: Callable[[], Version | None]

    @property
    def last_writer(self) -> Version | None:
        """The release that wrote the state, as the local state or else this machine knows it."""
        return self.state_writer() or self.memory.last_wrote


class Options(NamedTuple):
    """What a new choice is made from."""

    offer: Callable[[], Offer]
    known: Callable[[], list[Version]]  # to the catalogue, newest first
    is_installed: Callable[[Version], bool]
    errors_on: Callable[[Version], HasFindings | None]
    doubts_on: Callable[[Version], HasFindings | None]
    changes_between: Callable[[Version | None, Version], HasFindings | None]  # none from an unknown release
