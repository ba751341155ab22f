"""What the user asked of an upgrade."""

from collections.abc import Callable, Mapping
from enum import Enum
from typing import NamedTuple

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.facts.version_spec import VersionSpec
from tfwrap.workflows.session import Root

# What some of a root's files should hold for a candidate release, by absolute path. The root's tool is the candidate's.
Fixes = Callable[[Root, Version], Mapping[str, bytes]]


class Reach(Enum):
    """The value is how many of the release's numbers stay as they are."""

    ANY = 0
    MINOR = 1
    PATCH = 2


class UpgradeRequest(NamedTuple):
    to: VersionSpec | None = None
    reach: Reach = Reach.ANY
    switch_to: Tool | None = None
    only: bool = False
    force: bool = False
    rehearse: bool = True
    require_plan: bool = False
    dry_run: bool = False
    plan_flags: tuple[str, ...] = ()
    fixes: Fixes | None = None

    def moved(self, root: Root) -> Root:
        """The root as it is after the move."""
        return root._replace(tool=self.switch_to or root.tool)
