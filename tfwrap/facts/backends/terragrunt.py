"""The backend that Terragrunt gives a unit, by `remote_state` or by a `generate` block."""

import os

from tfwrap.base.tools import Tool
from tfwrap.base.world import World
from tfwrap.facts.backends.objects import read_config
from tfwrap.facts.backends.settings import BackendSettings, BackendUse, Container, shifted
from tfwrap.facts.terragrunt_unit import UNIT_FILE, Unit
from tfwrap.language.blocks import Argument, Block, File
from tfwrap.language.evaluate import Evaluator
from tfwrap.language.folder import Folder, fill_in
from tfwrap.language.tree import Configuration, Module


def terragrunt_backend(world: World, tool: Tool, folder: str) -> BackendUse | None:
    """The unit's own, or else that of the last file that it includes and that has one."""
    if not world.is_file(os.path.join(folder, UNIT_FILE)):
        return None
    unit = Unit(world, folder)
    for path in (unit.path, *reversed(unit.included_paths)):
        evaluator = _read(world, tool, path)
        if evaluator and (use := _backend_in(evaluator)):
            return use
    return None


def _read(world: World, tool: Tool, path: str) -> Evaluator | None:
    """Terragrunt's `locals` are written as a module's are, so the file is evaluated as a module of its own."""
    source = world.read_if_possible(path)
    if source is None:
        return None
    file = File(os.path.normpath(path), source)
    if fill_in([file], {}):
        return None
    module = Module(Folder(os.path.dirname(path), tool, [file], []))
    return Evaluator(Configuration(tool, [module], []), None)


def _backend_in(evaluator: Evaluator) -> BackendUse | None:
    folder = evaluator.root.folder
    for block in folder.of("remote_state"):
        return _remote_state(evaluator, block)
    for block in folder.of("generate"):
        disabled = block.arguments.get("disable")
        if disabled and evaluator.value(disabled.expression, evaluator.root) is not False:
            continue
        if "contents" in block.arguments and (body := _generated_backend(block.arguments["contents"])):
            return BackendUse((BackendSettings(Container.TERRAGRUNT_GENERATE, body, evaluator.root),), complete=True)
    return None


def _remote_state(evaluator: Evaluator, block: Block) -> BackendUse | None:
    scope = evaluator.root
    backend = "backend" in block.arguments and evaluator.value(block.arguments["backend"].expression, scope)
    if not isinstance(backend, str):
        return None
    use = read_config(evaluator, Container.TERRAGRUNT, backend, block, scope)
    for part in use.parts:
        part.settings.pop("lock_table", None)  # Terragrunt passes it on as `dynamodb_table`
    return use


def _generated_backend(contents: Argument) -> Block | None:
    if not contents.text.startswith(b"<<") or b"backend" not in contents.text:
        return None
    first_line, _, rest = contents.text.partition(b"\n")
    generated = File("generated.tf", rest.rstrip().rpartition(b"\n")[0] + b"\n")
    if fill_in([generated], {}):
        return None
    for settings in generated.blocks:
        for block in settings.children("backend"):
            raw = shifted(block, contents.value_start + len(first_line) + 1)
            return Block(contents.block.file, raw, contents.block)
    return None
