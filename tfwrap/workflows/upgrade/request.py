"""What the user asked of an upgrade."""

from enum import Enum
from typing import NamedTuple

from tfwrap.assessment.tolerance import Tolerance
from tfwrap.base.tools import Tool
from tfwrap.facts.version_spec import VersionSpec


class Reach(Enum):
    """How far a move may go. The value is how many of the release's numbers stay as they are."""

    ANY = 0
    MINOR = 1
    PATCH = 2


class UpgradeRequest(NamedTuple):
    to: VersionSpec | None = None
    reach: Reach = Reach.ANY
    switch_to: Tool | None = None
    only: bool = False
    bump: bool = False
    leave_behind: bool = False
    force: bool = False
    rehearse: bool = True
    require_plan: bool = False
    dry_run: bool = False
    allow_validate: bool = False
    fix: bool = False
    release: bool = True  # whether it moves
    providers: tuple[str, ...] | None = None  # the names of those that move; empty for all, and None for none
    modules: tuple[str, ...] | None = None

    @property
    def moves_dependencies(self) -> bool:
        return self.providers is not None or self.modules is not None

    @property
    def moves_ranges(self) -> bool:
        return self.to is not None or self.bump

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.to is not None, self.force, self.moves_ranges, self.allow_validate, self.require_plan)
