"""Faults in how a test file's mocks and modules meet the configuration."""

import os
from collections.abc import Iterator

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.folder import Folder, read_folder
from tfwrap.language.syntax import Node, references
from tfwrap.language.tree import local_source
from tfwrap.rules import reach
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import blocks_of
from tfwrap.rules.rule import Hit


def ephemeral_with_mock_provider(context: Context) -> Iterator[Hit]:
    ephemerals = list(blocks_of(context, "ephemeral"))
    mocks = _mocks_in_use(context) if ephemerals else {}
    for block, module in ephemerals:
        if mock := mocks.get(_provider_of(block)):
            # A test sets its own variables, so no count is known.
            certain = not block.repetition and not block.children("lifecycle") and not module.callers
            related = ((mock.place, "its provider is mocked here"),)
            yield Hit(block.place, block, reach.severity_of(certain), related=related)


def _mocks_in_use(context: Context) -> dict[str, Block]:
    """Return the mock providers that some run is sure to use. One with its own module or providers may not."""
    files = set()
    for block in context.test_blocks:
        if block.type == "run" and not block.children("module") and "providers" not in block.arguments:
            files.add(block.file)
    mocks = {}
    for block in context.test_blocks:
        if block.type == "mock_provider" and "alias" not in block.arguments and block.file in files:
            mocks[block.name] = block
    return mocks


def _provider_of(resource: Block) -> str:
    if "provider" in resource.arguments:
        return ".".join(resource.names("provider"))
    prefix, _, _ = "".join(resource.labels[:1]).partition("_")
    return prefix


def test_module_variable_source(context: Context) -> Iterator[Hit]:
    for run in context.test_blocks:
        for module in run.children("module"):
            for argument in _sources_that_need_variables(context, module):
                yield Hit(module.place, module, related=((argument.place, "this needs a variable"),))


def _sources_that_need_variables(context: Context, tested: Block) -> Iterator[Argument]:
    source = local_source(tested)
    path = source and context.world.real_folder(os.path.join(context.config.root.folder.path, source))
    if not path:
        return
    folder = read_folder(context.world, context.config.tool, path)
    for call in folder.of("module"):
        for name in ("source", "version"):
            if name in call.arguments and _needs_variable(call.arguments[name].expression, folder):
                yield call.arguments[name]


def _needs_variable(node: Node, folder: Folder) -> bool:
    pending = [node]
    seen = set()
    while pending:
        for reference in references(pending.pop()):
            match reference.names:
                case ("var", *_):
                    return True
                case ("local", name, *_) if name in folder.locals and name not in seen:
                    seen.add(name)
                    pending.append(folder.locals[name].expression)
    return False
