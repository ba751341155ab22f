"""Where a module's values come from and go to, as far as its references tell."""

from collections.abc import Iterator

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Attribute, Names, Reference, Splat, traversal, walk
from tfwrap.objects.address import Address
from tfwrap.versions.module_code import ModuleCode

Sink = tuple[str, ...]  # a block's type or kind, the blocks within it, and an argument
_HOLDERS = ("resource", "data", "module", "output")


class Flows:
    def __init__(self, code: ModuleCode) -> None:
        self._code = code
        self._top = code.scope
        self._reached: dict[tuple[Scope, Argument], set[Names]] = {}

    def variables_behind(self, arguments: Iterator[Argument] | list[Argument], scope: Scope) -> set[str]:
        """Return the module's variables that these arguments read, through locals and the modules that it calls."""
        return {names[1] for each in arguments for names in self._ends(each, scope) if names[0] == "var"}

    def attributes_behind(self, output: Block) -> set[Names]:
        """Return what an output reads in the end, such as ("aws_sqs_queue", "this", "arn")."""
        value = output.arguments.get("value")
        return self._ends(value, self._top) if value else set()

    def sinks(self) -> dict[str, set[tuple[Block, Sink]]]:
        """Return the arguments that each variable reaches, each with its top-level block."""
        found: dict[str, set[tuple[Block, Sink]]] = {name: set() for name in self._code.variables}
        for block in (each for each in self._code.folder.blocks if each.type in _HOLDERS):
            for argument in block.all_arguments():
                within = [
                    each.generated_type for each in argument.block.ancestry() if each.parent and each.type != "content"
                ]
                sink = (block.labels[0], *reversed(within), argument.name)
                for name in self.variables_behind([argument], self._top) & found.keys():
                    found[name].add((block, sink))
        return found

    def located(self, steps: Address) -> tuple[list[tuple[Block, Scope]], Block | None, Scope]:
        """Follow an address within the module. Return the calls on the way, the resource, and its scope."""
        scope, calls = self._top, []
        for step in steps[:-1]:
            child = scope.child(step.name)
            if child is None or child.call is None:
                return [], None, scope
            calls.append((child.call.block, scope))
            scope = child
        return calls, scope.folder.named("resource", *steps[-1].name.split(".", 1)), scope

    def _ends(self, start: Argument, start_scope: Scope) -> set[Names]:
        if (start_scope, start) not in self._reached:
            ends: set[Names] = set()
            waiting = [(start, start_scope)]
            seen = set(waiting)
            for argument, scope in waiting:
                for names in _mentioned(argument):
                    following = self._definition(names, argument, scope)
                    if following is None:
                        ends.add(names[:2] if names[0] == "var" else names[: 4 if names[0] == "data" else 3])
                    fresh = [each for each in following or () if each not in seen]
                    seen.update(fresh)
                    waiting += fresh
            self._reached[start_scope, start] = ends
        return self._reached[start_scope, start]

    def _definition(self, names: Names, argument: Argument, scope: Scope) -> list[tuple[Argument, Scope]] | None:
        """Return what gives a reference its value. None if it is an end: a variable of the module, or an object."""
        match names:
            case ("var", name, *_) if scope is not self._top and scope.call and scope.parent:
                given = scope.call.block.inputs.get(name)
                return [(given, scope.parent)] if given else []
            case ("local", name, *_):
                return [(scope.folder.locals[name], scope)] if name in scope.folder.locals else []
            case ("each", *_):
                return [(each, scope) for each in [argument.block.top.repetition] if each]
            case ("module", name, output, *_) if child := scope.child(name):
                block = child.folder.named("output", output)
                return [(block.arguments["value"], child)] if block and "value" in block.arguments else []
            case ("count" | "path" | "terraform", *_) | (_,):
                return []
        return None


def _mentioned(argument: Argument) -> Iterator[Names]:
    """Yield each whole traversal in an argument, without its keys."""
    inner = set()
    for node in walk(argument.expression):
        if isinstance(node, Reference | Attribute | Splat) and id(node) not in inner and (names := traversal(node)):
            source = node
            while not isinstance(source, Reference):
                source = source.parts[0]  # type: ignore[assignment]
                inner.add(id(source))
            yield names
