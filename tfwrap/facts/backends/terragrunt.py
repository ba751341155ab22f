"""The settings of the backend that Terragrunt gives a unit."""

import os

from tfwrap.base.tools import Tool
from tfwrap.base.world import World
from tfwrap.facts.backends.objects import read_config
from tfwrap.facts.backends.settings import BackendSettings, BackendUse, Container
from tfwrap.facts.terragrunt_unit import Unit, unit_file
from tfwrap.language.blocks import File
from tfwrap.language.evaluate import Evaluator
from tfwrap.language.folder import Folder
from tfwrap.language.tree import Configuration, Module


def terragrunt_backend(world: World, tool: Tool, folder: str) -> BackendUse | None:
    path = unit_file(world, folder)
    given = Unit(world, path).given_backend if path else None
    if given is None or given.block is None or not isinstance(given.type, str):
        return None
    evaluator = _as_a_module(tool, given.block.file)
    if given.block.type == "backend":
        generated = BackendSettings(Container.TERRAGRUNT_GENERATE, given.block, evaluator.root)
        return BackendUse((generated,), complete=True)
    use = read_config(evaluator, Container.TERRAGRUNT, given.type, given.block, evaluator.root)
    for part in use.parts:
        part.settings.pop("lock_table", None)  # Terragrunt passes it on as `dynamodb_table`
    return use


def _as_a_module(tool: Tool, file: File) -> Evaluator:
    """Triggers follow references within a module's scope, and Terragrunt's `locals` are written as a module's are."""
    module = Module(Folder(os.path.dirname(file.path), tool, [file], []))
    return Evaluator(Configuration(tool, [module], []), None)
