"""What a trigger or a detector may look at."""

from collections.abc import Callable
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING

from tfwrap.base import debug
from tfwrap.base.world import World
from tfwrap.facts.inputs import Inputs
from tfwrap.facts.invocation import Invocation
from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.tree import Configuration

if TYPE_CHECKING:
    from tfwrap.facts.plan import SavedPlan
    from tfwrap.facts.state import State
    from tfwrap.language.marks import Marks
    from tfwrap.language.tested import Tests

_WITHOUT_VALUES = ("validate", "test")  # one takes every variable as unknown, and the other sets its own


class Instances(StrEnum):
    NONE = "none"
    SOME = "some"
    UNKNOWN = "unknown"


class Context:
    def __init__(
        self,
        config: Configuration,
        world: World,
        invocation: Invocation | None = None,
        plan: "SavedPlan | None" = None,
        read_state: "Callable[[], State] | None" = None,
        variables_of: Invocation | None = None,
        values_known: bool = True,
        unit_folder: str | None = None,
        as_it_stands: bool = False,
    ) -> None:
        """Hold what one check looks at. With no `invocation` it is of any command, with `variables_of`'s variables.

        Without `read_state`, only a state in a local file can be read. `unit_folder` holds the Terragrunt unit that
        runs the configuration; its inputs may set any variable. `as_it_stands` counts what a command would meet in
        the data directory and the local state, though it says nothing against the project or a release.
        """
        self.config = config
        self.world = world
        self.invocation = invocation
        self.plan = plan
        self.as_it_stands = as_it_stands or invocation is not None
        self.read_state = read_state
        self.state_questions = 0
        self.unit_folder = unit_folder
        self.values_known = values_known and unit_folder is None
        self._variables_of = invocation or variables_of
        self.inputs = Inputs(world, config.root.folder.path, self._variables_of)
        # A saved plan brings its own values.
        sees_values = self.values_known and plan is None and not self.runs(*_WITHOUT_VALUES)
        self.evaluator = Evaluator(config, self.inputs if sees_values else None)

    def for_any_command(self) -> "Context":
        """The same configuration and variables. It shares a state only if that has been asked for already."""
        return Context(
            self.config,
            self.world,
            read_state=self.read_state if self.state_questions else None,
            variables_of=self._variables_of,
            values_known=self.values_known,
            unit_folder=self.unit_folder,
        )

    def runs(self, *subcommands: str) -> bool:
        return self.invocation is not None and self.invocation.subcommand in subcommands

    @cached_property
    def marks(self) -> "Marks":
        from tfwrap.language.marks import Marks

        return Marks(self.evaluator)

    def use_state(self, read_state: "Callable[[], State]") -> None:
        self.read_state = read_state
        vars(self).pop("_state", None)

    @property
    def state(self) -> "State | None":
        """The state, or None if it cannot be read. Ask only once all else has matched, as this may run the binary."""
        self.state_questions += 1
        return self._state

    @cached_property
    def _state(self) -> "State | None":
        from tfwrap.facts.state import StateUnavailable, local_state

        if self.unit_folder and self.read_state is None:
            return None  # Terragrunt decides where it is
        try:
            state = self.read_state() if self.read_state else local_state(self.config, self.invocation, self.world)
            if state is not None:
                debug.log(f"a rule read the state, which has {len(state.resources)} resources")
        except StateUnavailable as error:
            debug.log(f"a rule could not read the state: {error.obstacle.value}")
            return None
        return state

    @cached_property
    def tests(self) -> "Tests":
        from tfwrap.language.tested import find_tests

        named = self.invocation.values("test-directory") if self.invocation else []
        return find_tests(self.world, self.config.tool, self.config.root.folder.path, named[-1] if named else "tests")

    @property
    def test_blocks(self) -> list[Block]:
        return self.tests.blocks

    def instances(self, block: Block, scope: Scope) -> Instances:
        """How many a top-level block has in each instance of its module."""
        keys = self.evaluator.keys(block, scope)
        if keys is None:
            return Instances.UNKNOWN
        return Instances.SOME if keys else Instances.NONE

    def module_instances(self, scope: Scope) -> Instances:
        counts = {self.instances(block, caller) for block, caller in scope.calls()}
        if Instances.NONE in counts:
            return Instances.NONE
        return Instances.UNKNOWN if Instances.UNKNOWN in counts else Instances.SOME

    def exists(self, block: Block, scope: Scope) -> bool | None:
        """Whether a top-level block has an instance anywhere in this scope. None if we cannot tell."""
        counts = {self.module_instances(scope), self.instances(block, scope)}
        if Instances.NONE in counts:
            return False
        return None if Instances.UNKNOWN in counts else True
