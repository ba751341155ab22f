"""One version of a module, read as its call would load it, with nothing installed."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Attribute, Conditional, For, Node, Reference, Splat, Symbol, is_call, traversal, walk
from tfwrap.language.tree import Configuration, Loader, Located, build, local_source
from tfwrap.rehearsal.variant_code import UnknownInputs


class ModuleCode:
    def __init__(self, loader: Loader, folder: Folder, call: Block | None, caller: Folder | None) -> None:
        """A Terragrunt unit's source has no `call`, and no `caller`."""
        self.world = loader.world
        self.folder = folder
        self._loader = loader
        self._call = call
        self._caller = caller

    @cached_property
    def configuration(self) -> Configuration:
        """The caller, this module, and the local modules that this one calls."""
        return build(self.folder.tool, self._caller or self.folder, self._locate)

    def _locate(self, caller: Folder, key: str | None, call: Block) -> Located | None:
        if caller is self._caller:
            return Located(self.folder, None) if call is self._call else None
        source = local_source(call)
        path = source and self.world.real_folder(os.path.normpath(os.path.join(caller.path, source)))
        return Located(self._loader.folder(caller.tool, path), None) if path else None

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(self.configuration, UnknownInputs())

    @property
    def scope(self) -> Scope:
        """That of the module itself."""
        child = self.evaluator.root.child(self._call.name) if self._call else None
        return child or self.evaluator.root

    @property
    def folders(self) -> list[Folder]:
        return [folder for folder in self.configuration.folders if folder is not self._caller]

    @cached_property
    def variables(self) -> dict[str, Block]:
        return {block.name: block for block in self.folder.of("variable")}

    @cached_property
    def outputs(self) -> dict[str, Block]:
        return {block.name: block for block in self.folder.of("output")}


class OutputUse(NamedTuple):
    """A place where a caller names an output of one call."""

    name: str
    argument: Argument
    node: Node  # that ends with the name, or with attributes of it
    is_certain: bool  # the binary fails if there is no such output, as no `try` or condition stands around it


def output_uses(caller: Folder, call_name: str) -> Iterator[OutputUse]:
    for block in caller.blocks:
        for argument in block.all_arguments():
            is_address = block.type in ("moved", "removed") or argument.name in ("to", "depends_on")
            if call_name.encode() in argument.text and not is_address:
                yield from _uses_in(argument, ("module", call_name))
        yield from _uses_through_each(block, ("module", call_name))


def _uses_through_each(block: Block, call: tuple[str, str]) -> Iterator[OutputUse]:
    """Yield each `each.value.NAME` in a block whose `for_each` is the call itself."""
    repetition = block.repetition
    if repetition is None or not isinstance(repetition.expression, Reference) or repetition.expression.names != call:
        return
    for argument in block.all_arguments():
        for node in walk(argument.expression):
            if isinstance(node, Reference) and node.names[:2] == ("each", "value") and node.names[2:]:
                yield OutputUse(node.names[2], argument, node, is_certain=False)


def _uses_in(argument: Argument, call: tuple[str, str]) -> Iterator[OutputUse]:
    nodes = list(walk(argument.expression))
    guards = [node for node in nodes if isinstance(node, Conditional | For) or is_call(node, "try", "can")]
    instances = {node.value_name for node in nodes if isinstance(node, For) and _is_call(node.source, call)}
    for node in nodes:
        name = None
        if isinstance(node, Reference) and node.names[:2] == call:
            name = next(iter(node.names[2:]), None)
        elif isinstance(node, Splat) and traversal(node.source) == call:
            name = next(iter(node.names), None)
        elif isinstance(node, Attribute):
            is_instance = isinstance(node.source, Symbol) and node.source.name in instances
            name = node.name if is_instance or traversal(node.source) == call else None
        if name:
            is_guarded = any(guard.at <= node.at and node.end <= guard.end for guard in guards)
            yield OutputUse(name, argument, node, isinstance(node, Reference) and not is_guarded)


def _is_call(node: Node, call: tuple[str, str]) -> bool:
    if is_call(node, "values") and node.parts:
        node = node.parts[0]
    return isinstance(node, Reference) and node.names == call
