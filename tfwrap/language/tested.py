"""A root module's test files, and the modules that their `run` blocks name."""

import os
from collections.abc import Collection
from typing import NamedTuple

from tfwrap.base.tools import Tool
from tfwrap.base.world import World
from tfwrap.language.blocks import Block
from tfwrap.language.folder import Problem, read_tests


class Tests(NamedTuple):
    blocks: list[Block]  # of the files that could be read
    problems: list[Problem]

    @property
    def runs_with_module(self) -> list[Block]:
        return [block for block in self.blocks if block.type == "run" and block.children("module")]

    def only(self, paths: Collection[str]) -> "Tests":
        blocks = [block for block in self.blocks if block.file.path in paths]
        return Tests(blocks, [problem for problem in self.problems if problem.place.file.path in paths])


def find_tests(world: World, tool: Tool, root: str, test_directory: str) -> Tests:
    """Reads the test files in the root and in its test directory."""
    tests = Tests([], [])
    for folder in dict.fromkeys((root, os.path.normpath(os.path.join(root, test_directory)))):
        files, problems = read_tests(world, tool, folder)
        tests.blocks.extend(block for file in files if file.broken_at is None for block in file.blocks)
        tests.problems.extend(problems)
    return tests
