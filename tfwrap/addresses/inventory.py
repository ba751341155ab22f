"""What exists in a project: the configuration, with its moved, removed and import blocks, and the local state."""

from collections.abc import Iterator
from functools import cached_property

from tfwrap.addresses.grammar import Address, Dialect, Key, Step, from_parts, normal, parse
from tfwrap.base.world import World
from tfwrap.facts.state import read_json
from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.syntax import Node

_KINDS = ("module", "resource", "data", "ephemeral")
_MAX_MOVES = 20  # in one chain


class Entry:
    """A module call or a resource, in one instance of a module."""

    def __init__(self, level: "Level", kind: str, name: str) -> None:
        self.level = level
        self.kind = kind
        self.name = name
        self.block: Block | None = None
        self.recorded: dict[Key, list[Address]] = {}  # the state's instances, and what each holds
        self.mentioned: dict[Key, list[Address]] = {}  # the same, from moved, removed and import blocks
        self._inside: dict[Key, Level] = {}

    @cached_property
    def configured(self) -> list[Key] | None:
        """None when the keys depend on values."""
        if self.block is None or self.level.scope is None:
            return []
        keys = self.level.evaluator.keys(self.block, self.level.scope)
        return keys and [normal(key) if isinstance(key, str) else key for key in keys]

    @property
    def repetition(self) -> str:
        return self.block.repetition.name if self.block and self.block.repetition else ""

    @cached_property
    def keys(self) -> dict[Key, None]:
        """The instances known to exist, in order."""
        whole = self.repetition and self.mentioned.get(None) == [()]  # a mention of all of it, not of an instance
        mentioned = [key for key in self.mentioned if key is not None or not whole]
        found = dict.fromkeys([*(self.configured or ()), *self.recorded, *mentioned])
        if None in self.recorded and self.repetition == "count" and self.kind != "module":
            found[0] = None  # adding count moves the object there
        return found

    def may_have(self, key: Key) -> bool:
        """Whether the configuration could give this key, for all we know."""
        return self.configured is None and isinstance(key, int if self.repetition == "count" else str)

    def inside(self, key: Key) -> "Level":
        if key not in self._inside:
            scope = self.level.scope
            child = scope.child(self.name) if scope and self.block else None
            configured = key in (self.configured or ()) or self.may_have(key)
            level = Level(self.level.evaluator, child if configured else None, self.recorded.get(key, []))
            level.mentioned = self.mentioned.get(key, [])
            level.unread |= configured and child is None
            self._inside[key] = level
        return self._inside[key]


class Level:
    """One instance of a module."""

    def __init__(self, evaluator: Evaluator, scope: Scope | None, recorded: list[Address]) -> None:
        self.evaluator = evaluator
        self.scope = scope
        self.recorded = recorded
        self.mentioned: list[Address] = []
        self.unread = bool(scope and scope.folder.problems)  # so anything may be in it

    @cached_property
    def entries(self) -> dict[tuple[str, str], Entry]:
        found: dict[tuple[str, str], Entry] = {}

        def entry(kind: str, name: str) -> Entry:
            if (kind, name) not in found:
                found[kind, name] = Entry(self, kind, name)
            return found[kind, name]

        blocks = self.scope.folder.blocks if self.scope else []
        checks = [inner for block in blocks if block.type == "check" for inner in block.children("data")]
        for block in blocks + checks:
            if block.type in _KINDS:
                entry(block.type, ".".join(block.labels)).block = block
        ends = [
            [_endpoint(b, name) for name in ("from", "to")] for b in blocks if b.type in ("moved", "removed", "import")
        ]
        for address in filter(None, _after_moves(self.recorded, [(old, new) for old, new in ends if old and new])):
            entry(*address[0][:2]).recorded.setdefault(address[0].key, []).append(address[1:])
        for address in filter(None, [*self.mentioned, *(end for pair in ends for end in pair)]):
            held = entry(*address[0][:2]).mentioned.setdefault(address[0].key, [])
            if address[1:] not in held:
                held.append(address[1:])
        return found

    def addresses(self) -> Iterator[Address]:
        """Every address beneath, nearest first."""
        pending: list[tuple[Address, Level]] = [((), self)]
        for prefix, level in pending:
            for entry in level.entries.values():
                for key in {None: None} | entry.keys:
                    address = (*prefix, Step(entry.kind, entry.name, key))
                    yield address
                    if entry.kind == "module" and key in entry.keys:
                        pending.append((address, entry.inside(key)))


def _endpoint(block: Block, name: str) -> Address | None:
    """Keys that have to be evaluated, as in an import with for_each, are left out."""
    node: Node | None = block.arguments[name].expression if name in block.arguments else None
    parts: list[tuple[str, Key]] = []
    key = None
    while node and node.kind in ("attribute", "index"):
        if node.kind == "attribute":
            parts.append((node.value, key))
        key = node.parts[1].value if node.kind == "index" and node.parts[1].kind == "literal" else None
        node = node.parts[0]
    if node is None or node.kind != "reference":
        return None
    return from_parts([*((each, None) for each in node.value[:-1]), (node.value[-1], key), *parts[::-1]], Dialect())


def _after_moves(recorded: list[Address], moves: list[tuple[Address, Address]]) -> list[Address]:
    """An object that is about to move can be named at either end."""
    by_start: dict[tuple[str, str], list[tuple[Address, Address]]] = {}
    for old, new in moves:
        by_start.setdefault(old[0][:2], []).append((old, new))
    found, latest = list(recorded), recorded if moves else []
    for _ in range(_MAX_MOVES):
        moved = []
        for address in filter(None, latest):
            for old, new in by_start.get(address[0][:2], ()):
                if len(address) >= len(old) and address[: len(old) - 1] == old[:-1]:
                    last, rest = address[len(old) - 1], address[len(old) :]
                    if old[-1].key is None and new[-1].key is None and last[:2] == old[-1][:2]:
                        moved.append((*new[:-1], new[-1]._replace(key=last.key), *rest))
                    elif last == old[-1]:
                        moved.append((*new, *rest))
        found += (latest := list(dict.fromkeys(moved)))
    return found


def state_addresses(world: World, path: str | None) -> list[Address] | None:
    """Every instance in a local state. None when there is no telling, as with one that is remote or encrypted."""
    try:
        state = read_json(world, path) if path else {}
        if state is None:
            return []
        return list(_legacy(state["modules"]) if "modules" in state else _current(state["resources"]))
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _current(resources: list[dict[str, object]]) -> Iterator[Address]:
    modules: dict[object, Address] = {None: ()}
    for resource in resources:
        if (module := resource.get("module")) not in modules:
            modules[module] = parse(str(module), Dialect()) or ()
        kind = "resource" if resource["mode"] == "managed" else str(resource["mode"])
        name = f"{resource['type']}.{resource['name']}"
        instances = resource["instances"]
        for instance in instances if isinstance(instances, list) else ():
            yield (*modules[module], Step(kind, name, instance.get("index_key")))


def _legacy(modules: list[dict[str, list[str]]]) -> Iterator[Address]:
    for module in modules:
        prefix = tuple(Step("module", name) for name in module["path"][1:])
        for name in module["resources"]:
            type_, label, *index = name.removeprefix("data.").split(".")
            kind = "data" if name.startswith("data.") else "resource"
            yield (*prefix, Step(kind, f"{type_}.{label}", int(index[0]) if index else None))
