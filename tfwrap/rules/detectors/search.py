"""What several detectors look for."""

import os
from collections.abc import Callable, Iterable, Iterator

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import FunctionCall, Names, Node, Reference, Template, references, traversal
from tfwrap.language.tree import Module
from tfwrap.objects.moves import endpoint, missing_call
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.rules import prefilter, reach
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, argument_hit, node_hit

_MAX_FILE_BYTES = 2**20


def blocks_of(context: Context, type_: str) -> Iterator[tuple[Block, Module]]:
    """The top-level blocks of one type, in every module that could be read."""
    for module in context.config.readable:
        for block in module.folder.of(type_):
            yield block, module


def into_missing_module(block: Block, module: Module) -> Iterator[Hit]:
    """Yield the `to` of an `import` or a `moved` block, if it leads through a call that is not declared."""
    if missing := missing_call(module, endpoint(block, "to")):
        _, (call, *_) = missing
        yield argument_hit(block.arguments["to"], detail=f"there is no module {call.name!r} there")


def calls(
    context: Context, functions: tuple[str, ...], arity: int, faulty: Callable[[FunctionCall, Scope], object]
) -> Iterator[tuple[Hit, FunctionCall, Scope]]:
    """The faulty calls, with at least `arity` arguments, that are evaluated or may be."""
    for module in context.config.readable:
        for argument, call, path in written_calls(module, functions, arity):
            for scope in context.evaluator.scopes[module]:
                if not faulty(call, scope):
                    continue
                certain = reach.evaluated(context, argument, path, scope, instances=True)
                if certain is not False:
                    yield node_hit(argument, call, reach.severity_of(certain)), call, scope


def written_calls(
    module: Module, functions: tuple[str, ...], arity: int
) -> Iterator[tuple[Argument, FunctionCall, reach.Path]]:
    for argument in prefilter.arguments_with(module.folder, [name.encode() for name in functions], called=True):
        for node, path in reach.parts(argument.expression):
            if isinstance(node, FunctionCall) and node.name in functions and len(node.arguments) >= arity:
                yield argument, node, path


def locked_providers(context: Context) -> list[ProviderSource]:
    """Return the providers in the lock. `init` locks those of the state as well as those of the configuration."""
    return sorted(read_provider_lock(context.world, context.config.root.folder.path).entries)


def file_at(context: Context, path: Node, scope: Scope) -> bytes | None:
    """What `file` or `templatefile` would read, if the path is plainly known."""
    name = path_text(context, path, scope)
    try:
        return None if name is None else context.world.read(name, _MAX_FILE_BYTES)
    except OSError:
        return None


def path_text(context: Context, path: Node, scope: Scope) -> str | None:
    """The absolute path that an expression names, if it is plainly known."""
    root = context.config.root.folder.path
    path, scope = context.evaluator.last_meaning(path, scope)
    folders: dict[Names, str] = {("path", "module"): scope.folder.path, ("path", "root"): root}
    pieces = path.parts if isinstance(path, Template) and path.plain else (path,)
    name = ""
    for piece in pieces:
        if isinstance(piece, Reference) and piece.names in folders:
            name += folders[piece.names]
        elif isinstance(text := context.evaluator.value(piece, scope), str):
            name += text
        else:
            return None
    return os.path.join(root, name)


def is_deprecated_output(node: Node, scope: Scope) -> bool:
    match traversal(node):
        case ("module", call, name) if child := scope.child(call):
            output = child.folder.named("output", name)
            return output is not None and "deprecated" in output.arguments
    return False


def refer_to(arguments: Iterable[Argument], *prefixes: Names) -> bool:
    for argument in arguments:
        for reference in references(argument.expression):
            if any(reference.names[: len(prefix)] == prefix for prefix in prefixes):
                return True
    return False


def target_of(node: Node, scope: Scope) -> tuple[Block | None, Names]:
    """The block that a plain reference leads to, and the names left over."""
    if isinstance(node, Reference):
        return scope.folder.target(node.names)
    return None, ()
