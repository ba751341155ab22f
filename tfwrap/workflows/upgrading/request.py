"""What the user asked of an upgrade."""

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple, Protocol

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.facts.version_spec import VersionSpec
from tfwrap.project.session import Root


class Fixes(Protocol):
    def __call__(self, root: Root, version: Version) -> Mapping[str, bytes]:
        """Return the files that a root needs changed for a release, by absolute path."""

    def changes_backend(self, root: Root, version: Version) -> bool: ...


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
    plan_flags: tuple[str, ...] = ()
    fixes: Fixes | None = None
    release: bool = True  # whether it moves
    providers: tuple[str, ...] | None = None  # the names of those that move; empty for all, and None for none
    modules: tuple[str, ...] | None = None

    @property
    def moves_dependencies(self) -> bool:
        return self.providers is not None or self.modules is not None

    @property
    def moves_ranges(self) -> bool:
        return self.to is not None or self.bump

    def moved(self, root: Root) -> Root:
        """Return the root as it is after the move."""
        return root._replace(tool=self.switch_to or root.tool)
