"""What several detectors look for."""

import os
from collections.abc import Callable, Iterable, Iterator

from tfwrap.language.blocks import Argument
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Node, traversal, walk
from tfwrap.rules import needles, reach
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, node_hit

_MAX_FILE_BYTES = 2**20


def calls(
    context: Context, functions: tuple[str, ...], arity: int, faulty: Callable[[Node, Scope], object]
) -> Iterator[tuple[Hit, Node, Scope]]:
    """The faulty calls, with at least `arity` arguments, that are evaluated or may be."""
    for module in context.config.readable:
        for argument in needles.arguments_with(module.folder, [name.encode() for name in functions], called=True):
            for node, path in reach.parts(argument.expression):
                if node.kind != "call" or node.value not in functions or len(node.parts) < arity:
                    continue
                for scope in (scope for scope in context.evaluator.scopes[module] if faulty(node, scope)):
                    certain = reach.evaluated(context, argument, path, scope, instances=True)
                    if certain is not False:
                        yield node_hit(argument, node, "error" if certain else "warning"), node, scope


def file_at(context: Context, path: Node, scope: Scope) -> bytes | None:
    """What `file` or `templatefile` would read, if the path is plainly known."""
    root = context.config.root.folder.path
    *_, (path, scope) = context.evaluator.meanings(path, scope)
    folders = {("path", "module"): scope.folder.path, ("path", "root"): root}
    pieces = [
        (folders.get(piece.value) if piece.kind == "reference" else None) or context.evaluator.value(piece, scope)
        for piece in (path.parts if path.kind == "template" and path.value else (path,))
    ]
    if not all(isinstance(piece, str) for piece in pieces):
        return None
    try:
        return context.world.read(os.path.join(root, "".join(pieces)), _MAX_FILE_BYTES)
    except OSError:
        return None


def is_deprecated_output(node: Node, scope: Scope) -> bool:
    match traversal(node):
        case ("module", call, name) if child := scope.child(call):
            output = child.folder.named("output", name)
            return output is not None and "deprecated" in output.arguments
    return False


def refer_to(arguments: Iterable[Argument], *prefixes: tuple[str, ...]) -> bool:
    references = (node.value for each in arguments for node in walk(each.expression) if node.kind == "reference")
    return any(names[: len(prefix)] == prefix for names in references for prefix in prefixes)
