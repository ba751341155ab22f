"""The facts that a rehearsal found: what failed, what differs, and what could not be compared. It has no verdict."""

from enum import StrEnum
from typing import NamedTuple

from tfwrap.base.text import series
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.rehearsal.differences import AddressChange, Difference
from tfwrap.rehearsal.failures import Diagnostic, Failure
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.placeholders import ChangesInPartialCopy
from tfwrap.rehearsal.plans import Counts
from tfwrap.rehearsal.unplanned import Unplanned

MOST_WORKSPACES = 10


class DependsOnFolder(NamedTuple):
    addresses: tuple[str, ...]

    def __str__(self) -> str:
        names = series([*self.addresses[:3], *(["others"] if self.addresses[3:] else [])])
        return (
            f"the plan for {names} depends on the folder's path, as with `abspath()` or `path.cwd`, so a copy does "
            "not plan what the real folder would"
        )


class StateElsewhere(NamedTuple):
    def __str__(self) -> str:
        return "the backend is empty, and a state was kept elsewhere before; run `init` to move it or to start anew"


class TooManyWorkspaces(NamedTuple):
    number: int

    def __str__(self) -> str:
        return (
            f"the backend has {self.number} workspaces, and at most {MOST_WORKSPACES} are rehearsed unasked; "
            "name those that matter with `workspaces` in [rehearsal]"
        )


class StateInDownloads(NamedTuple):
    def __str__(self) -> str:
        return "the unit keeps its state in a download folder that the copy lacks; give it a backend"


class OwnRelease(NamedTuple):
    pin_file: str

    def __str__(self) -> str:
        return f"its template brings a {self.pin_file} of its own, so it does not run the stack's release"


class HiddenChange(NamedTuple):
    """The plans could not compare these attributes, and the code that sets them has changed."""

    differences: tuple[Difference, ...]  # with names, and no values

    def __str__(self) -> str:
        places = [f"{each.address} ({', '.join(each.attributes) or 'all of it'})" for each in self.differences[:3]]
        names = series([*places, *(["others"] if self.differences[3:] else [])])
        return "".join(self.sentence(names))

    @staticmethod
    def sentence(names: str) -> tuple[str, ...]:
        """Return the pieces of the sentence, so that a report can give the names in its own form."""
        return "the move changes the code that sets ", names, ", and no plan can show what that does to the value"


# Why two plans that agree say nothing certain of the real folder.
Doubt = (
    DependsOnFolder
    | StateElsewhere
    | TooManyWorkspaces
    | StateInDownloads
    | OwnRelease
    | ChangesInPartialCopy
    | HiddenChange
)


class Reached(StrEnum):
    """How far both sides got."""

    NOTHING = "nothing"
    VALIDATE = "validate"
    PLAN = "plan"


class Comparison(NamedTuple):
    """Of one root, or one unit of a stack, in one workspace."""

    folder: str
    workspace: str
    reached: Reached
    failure: Failure | None = None  # of the candidate, where the baseline has none
    differences: tuple[Difference, ...] = ()
    unsteady: tuple[Difference, ...] = ()  # not compared, as they differ between two plans of the baseline
    unknown: tuple[Difference, ...] = ()  # not compared, as only `apply` will know them
    no_plan: Failure | None = None  # why plans were not made
    doubts: tuple[Doubt, ...] = ()
    pending: Counts | None = None  # what the baseline plans
    planned: Counts | None = None  # what the candidate plans
    workspaces_left_out: tuple[str, ...] = ()
    is_partial: bool = False  # a flag such as -target kept the plans from covering everything
    is_stateless: bool = False  # it has no backend and no state
    copy_is_whole: bool = True
    needs_init: bool = False  # in the user's own folder, on the candidate
    needs_reconfigure: bool = False  # the candidate refuses the backend as the user's `init` recorded it
    # The types in the state that the candidate would write in a later schema. None if that is not known.
    newer_schemas: tuple[tuple[ProviderSource, str], ...] | None = None
    installed: Installed | None = None  # by the candidate
    has_objects: bool | None = None  # the baseline's state has a managed object or an output; None if not known
    moved: tuple[AddressChange, ...] = ()  # the objects that the candidate has at another address
    renames: tuple[AddressChange, ...] = ()  # each a destroy and a create that a `moved` block could join
    unplanned: tuple[Unplanned, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()  # that only the candidate's plan gives
    # Only from an empty state: the arguments that the baseline sets, and that the candidate leaves to the provider.
    lost: tuple[Difference, ...] = ()
    planned_blocks: frozenset[str] = frozenset()  # only from an empty state: what it creates, without keys
    accepted: tuple[Difference, ...] = ()  # taken out of `differences` by whoever applies [[accept]]

    @property
    def differs(self) -> bool:
        return self.failure is not None or bool(self.differences)
