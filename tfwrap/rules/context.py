"""What a trigger or a detector may look at."""

import os
from functools import cached_property

from tfwrap.base.world import World
from tfwrap.facts.inputs import Inputs
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.plan import SavedPlan
from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.folder import read_tests
from tfwrap.language.marks import Marks
from tfwrap.language.tree import Configuration


class Context:
    def __init__(
        self, config: Configuration, world: World, invocation: Invocation | None = None, plan: SavedPlan | None = None
    ) -> None:
        """Without `invocation`, the question is about the configuration under any command."""
        self.config = config
        self.world = world
        self.invocation = invocation
        self.plan = plan
        self.inputs = Inputs(world, config.root.folder.path, invocation)
        # `validate` takes every variable as unknown, and a saved plan brings its own values.
        sees_values = plan is None and (invocation is None or invocation.subcommand != "validate")
        self.evaluator = Evaluator(config, self.inputs if sees_values else None)
        self.marks = Marks(self.evaluator)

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
