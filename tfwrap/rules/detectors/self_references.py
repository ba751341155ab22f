"""Arguments that decide a resource's instances, or its import, and refer to that same resource."""

from collections.abc import Iterator

from tfwrap.language.blocks import Argument, Block, Place
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Node, walk
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit


def own_instance(context: Context) -> Iterator[Hit]:
    return (hit for hit, keyed in _repetitions(context) if keyed)


def own_resource(context: Context) -> Iterator[Hit]:
    return (hit for hit, keyed in _repetitions(context) if not keyed)


def import_id(context: Context) -> Iterator[Hit]:
    return _imports(context, "id")


def import_for_each(context: Context) -> Iterator[Hit]:
    return _imports(context, "for_each")


def _repetitions(context: Context) -> Iterator[tuple[Hit, bool]]:
    """Each reference, and whether a literal key makes it the address of one instance."""
    for module in context.config.readable:
        for block in module.folder.of("resource") + module.folder.of("data"):
            if (argument := block.repetition) is None:
                continue
            for node in _references(argument, block, module.folder):
                indexes = (part.parts for part in walk(argument.expression) if part.kind == "index")
                keyed = any(source is node and key.kind == "literal" for source, key in indexes)
                whole = not module.folder.target(node.value)[1]
                yield Hit(Place(argument.block.file, node.at), block), keyed and whole


def _imports(context: Context, name: str) -> Iterator[Hit]:
    root = context.config.root
    for block in root.folder.of("import") if root in context.config.readable else ():
        if name not in block.arguments or "to" not in block.arguments:
            continue
        target = root.folder.target(block.names("to"))[0]
        if target and target.type == "resource":
            for node in _references(block.arguments[name], target, root.folder):
                yield Hit(Place(block.file, node.at), block)


def _references(argument: Argument, target: Block, folder: Folder) -> Iterator[Node]:
    if len(target.labels) == 2 and target.labels[0].encode() in argument.text:
        for node in walk(argument.expression):
            if node.kind == "reference" and folder.target(node.value)[0] is target:
                yield node
