"""Where a module's values come from and go to, as far as its references tell."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Attribute, Index, Names, Node, Reference, Splat, traversal, walk
from tfwrap.objects.address import Address
from tfwrap.versions.module_code import ModuleCode

_HOLDERS = ("resource", "data", "module", "output")
_Source = tuple[Argument, Scope]


class Sink(NamedTuple):
    """An argument that a variable's value reaches."""

    block: Block  # at the top level
    path: Names  # the nested blocks that lead to the argument, and then its name

    @property
    def role(self) -> Names:
        """What another version's sink must share to be the same one. A resource may have been renamed."""
        return self.block.labels[0], *self.path


class ScopedBlock(NamedTuple):
    block: Block
    scope: Scope


class Flows:
    def __init__(self, code: ModuleCode) -> None:
        self._code = code
        self._top = code.scope
        self._ends_of: dict[tuple[_Source, bool], set[Names]] = {}

    def variables_behind(self, arguments: Iterable[Argument], scope: Scope) -> set[str]:
        """Return the module's variables that arguments read, through locals, data sources and the modules it calls."""
        ends = {names for argument in arguments for names in self._ends((argument, scope), through_data=True)}
        return {names[1] for names in ends if names[0] == "var"}

    def attributes_behind(self, output: Block) -> set[Names]:
        """Return what an output reads in the end, such as ("aws_sqs_queue", "this", "arn") or ("var", "name")."""
        value = output.arguments.get("value")
        return self._ends((value, self._top), through_data=False) if value else set()

    @cached_property
    def sinks(self) -> dict[str, set[Sink]]:
        """The arguments that each variable reaches."""
        found: dict[str, set[Sink]] = {name: set() for name in self._code.variables}
        for block in self._code.folder.blocks:
            for argument in block.all_arguments() if block.type in _HOLDERS else ():
                for name in self.variables_behind([argument], self._top) & found.keys():
                    found[name].add(Sink(block, _path_to(argument)))
        return found

    def blocks_along(self, address: Address) -> list[ScopedBlock]:
        """Return the calls that an address within the module goes through, and then its resource.

        The list is empty if the resource cannot be read, as when it is in a module from another package.
        """
        *calls, last = address
        scope, blocks = self._top, []
        for step in calls:
            child = scope.child(step.name)
            if child is None or child.call is None:
                return []
            blocks.append(ScopedBlock(child.call.block, scope))
            scope = child
        resource = scope.folder.named("resource", *last.name.split("."))
        return [*blocks, ScopedBlock(resource, scope)] if resource else []

    def _ends(self, start: _Source, *, through_data: bool) -> set[Names]:
        """Return the variables of the module, and the attributes of objects, that an argument's references end at."""
        if (start, through_data) in self._ends_of:
            return self._ends_of[start, through_data]
        ends: set[Names] = set()
        waiting, seen = [start], {start}
        while waiting:
            argument, scope = waiting.pop()
            for names in _traversals(argument.expression):
                sources = self._sources(names, argument, scope, through_data)
                if sources is None:
                    ends.add(_shortened(names))
                else:
                    waiting += set(sources) - seen
                    seen.update(sources)
        self._ends_of[start, through_data] = ends
        return ends

    def _sources(self, names: Names, argument: Argument, scope: Scope, through_data: bool) -> list[_Source] | None:
        """Return what gives a reference its value. None means that the reference is an end."""
        match names:
            case ("var", name, *_) if scope is not self._top and scope.call and scope.parent:
                return _if_written(scope.call.block.inputs.get(name), scope.parent)
            case ("local", name, *_):
                return _if_written(scope.folder.locals.get(name), scope)
            case ("each", *_):
                return _if_written(argument.block.top.repetition, scope)
            case ("data", type_, name, *_) if through_data and (data := scope.folder.named("data", type_, name)):
                return [(each, scope) for each in data.all_arguments()]
            case ("module", name, output_name, *_) if child := scope.child(name):
                output = child.folder.named("output", output_name)
                return _if_written(output.arguments.get("value") if output else None, child)
            case ("count" | "path" | "terraform", *_) | (_,):
                return []
        return None


def _if_written(argument: Argument | None, scope: Scope) -> list[_Source]:
    return [(argument, scope)] if argument else []


def _shortened(names: Names) -> Names:
    """Drop the names that follow a variable, or an object's attribute."""
    length = {"var": 2, "data": 4}.get(names[0], 3)
    return names[:length]


def _path_to(argument: Argument) -> Names:
    nested = [block for block in argument.block.ancestry() if block.parent and block.type != "content"]
    return *(block.generated_type for block in reversed(nested)), argument.name


def _traversals(expression: Node) -> Iterator[Names]:
    """Yield each whole traversal without its keys: `a.b[0].c` gives ("a", "b", "c"), and not also ("a", "b")."""
    nodes = list(walk(expression))
    continued = {id(node.source) for node in nodes if isinstance(node, Attribute | Index | Splat)}
    for node in nodes:
        is_whole = isinstance(node, Reference | Attribute | Index | Splat) and id(node) not in continued
        if is_whole and (names := traversal(node)):
            yield names
