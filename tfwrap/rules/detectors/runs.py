"""Faults in how a test file's mocks and modules meet the configuration."""

import os
from collections.abc import Iterator

from tfwrap.language.folder import Folder, read_folder
from tfwrap.language.syntax import Node, traversal, walk
from tfwrap.language.tree import local_source
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit


def mocked_ephemeral(context: Context) -> Iterator[Hit]:
    holders = [module for module in context.config.readable if module.folder.of("ephemeral")]
    blocks = context.test_blocks if holders else []
    # A run with its own module or providers may never reach the mock.
    plain = {b.file for b in blocks if b.type == "run" and not b.children("module") and "providers" not in b.arguments}
    mocks = {b.name: b for b in blocks if b.type == "mock_provider" and "alias" not in b.arguments and b.file in plain}
    for module in holders:
        for block in module.folder.of("ephemeral"):
            chosen = block.arguments.get("provider")
            provider = ".".join(traversal(chosen.expression)) if chosen else block.labels[0].partition("_")[0]
            if mock := mocks.get(provider):
                # A test sets its own variables, so no count is known.
                certain = not block.repetition and not block.children("lifecycle") and not module.callers
                related = ((mock.place, "its provider is mocked here"),)
                yield Hit(block.place, block, "error" if certain else "warning", related=related)


def module_source_from_variable(context: Context) -> Iterator[Hit]:
    root = context.config.root
    for run in context.test_blocks:
        for module in run.children("module"):
            source = local_source(module)
            if not source or not (path := context.world.real_folder(os.path.join(root.folder.path, source))):
                continue
            folder = read_folder(context.world, context.config.tool, path)
            for call in folder.of("module"):
                for argument in filter(None, map(call.arguments.get, ("source", "version"))):
                    if _needs_variable(argument.expression, folder):
                        yield Hit(module.place, module, related=((argument.place, "this needs a variable"),))


def _needs_variable(node: Node, folder: Folder) -> bool:
    pending, seen = [node], set()
    while pending:
        for part in walk(pending.pop()):
            match part.value if part.kind == "reference" else ():
                case ("var", *_):
                    return True
                case ("local", name, *_) if name in folder.locals and name not in seen:
                    seen.add(name)
                    pending.append(folder.locals[name].expression)
    return False
