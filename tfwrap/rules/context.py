"""What a trigger or a detector may look at."""

import os
from collections.abc import Callable
from functools import cached_property

from tfwrap.base import debug
from tfwrap.base.world import World
from tfwrap.facts.inputs import Inputs
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.plan import SavedPlan
from tfwrap.facts.state import State, StateUnavailable, local_state
from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.folder import read_tests
from tfwrap.language.marks import Marks
from tfwrap.language.tree import Configuration


class Context:
    def __init__(
        self,
        config: Configuration,
        world: World,
        invocation: Invocation | None = None,
        plan: SavedPlan | None = None,
        read_state: Callable[[], State] | None = None,
        variables_of: Invocation | None = None,
        values_known: bool = True,
    ) -> None:
        """Without `invocation`, the question is about the configuration under any command.

        Without `read_state`, only a state in a local file can be read.
        """
        self.config = config
        self.world = world
        self.invocation = invocation
        self.plan = plan
        self.read_state = read_state
        self.state_questions = 0
        self.inputs = Inputs(world, config.root.folder.path, invocation or variables_of)
        # `validate` takes every variable as unknown, and a saved plan brings its own values.
        self.values_known = values_known
        sees_values = values_known and plan is None and (invocation is None or invocation.subcommand != "validate")
        self.evaluator = Evaluator(config, self.inputs if sees_values else None)
        self.marks = Marks(self.evaluator)

    def use_state(self, read_state: Callable[[], State]) -> None:
        self.read_state = read_state
        vars(self).pop("_state", None)

    @property
    def state(self) -> State | None:
        """None if it cannot be read. Ask only once all else has matched, since this may run the binary."""
        self.state_questions += 1
        return self._state

    @cached_property
    def _state(self) -> State | None:
        try:
            state = self.read_state() if self.read_state else local_state(self.config, self.invocation, self.world)
            if state is not None:
                debug.log(f"a rule read the state, which has {len(state.resources)} resources")
        except StateUnavailable as error:
            debug.log(f"a rule could not read the state: {error.obstacle.value}")
            return None
        return state

    @cached_property
    def test_blocks(self) -> list[Block]:
        root = self.config.root.folder.path
        named = self.invocation.values("test-directory") if self.invocation else []
        folders = root, os.path.join(root, named[-1] if named else "tests")
        files = [file for folder in folders for file in read_tests(self.world, self.config.tool, folder)]
        return [block for file in files for block in file.blocks]

    def instances(self, block: Block, scope: Scope) -> str:
        """Whether a top-level block has "none" or "some" in each instance of its module, or that is "unknown"."""
        keys = self.evaluator.keys(block, scope)
        if block.enabled and (enabled := self.evaluator.value(block.enabled.expression, scope)) is not True:
            keys = [] if enabled is False else None
        return "unknown" if keys is None else "some" if keys else "none"

    def module_instances(self, scope: Scope) -> str:
        counts = {self.instances(block, caller) for block, caller in scope.calls()}
        return next((count for count in ("none", "unknown") if count in counts), "some")
