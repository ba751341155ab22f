"""A Terragrunt stack, as far as its file tells without running Terragrunt."""

import os
from collections.abc import Iterable

from tfwrap.base.tools import STACK_FILE
from tfwrap.base.world import World
from tfwrap.facts.terragrunt_values import UnitFiles, is_path

STACK_FOLDER = ".terragrunt-stack"  # where `terragrunt stack generate` writes units


def is_stack(world: World, directory: str) -> bool:
    return world.is_file(os.path.join(directory, STACK_FILE))


def template_folders(world: World, stacks: Iterable[str]) -> set[str]:
    """Return the folders that these stacks copy their units and inner stacks from. Terragrunt lists them as units."""
    templates: set[str] = set()
    for stack in stacks:
        file = UnitFiles(world, stack).open(os.path.join(stack, STACK_FILE))
        sources = [file.value_in(block, "source") for block in (*file.of("unit"), *file.of("stack"))] if file else []
        templates.update(os.path.realpath(os.path.join(stack, source)) for source in sources if is_path(source))
    return templates
