"""A tree of what exists: each module instance with its calls and resources. It is built only as far as it is asked."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.folder import Folder
from tfwrap.language.literals import normalized
from tfwrap.objects.address import Address, Dialect, Key, Step
from tfwrap.objects.moves import endpoint

_KINDS = ("module", "resource", "data", "ephemeral")
_MAX_SEARCHED = 10_000  # module instances, for one that holds a resource


class Entry:
    """A module call or a resource, in one instance of a module."""

    def __init__(self, level: "Level", kind: str, name: str) -> None:
        self.level = level
        self.kind = kind
        self.name = name
        self.block: Block | None = None
        self.stored: dict[Key, list[Address]] = {}  # the state's instances, and what each holds
        self.imported: dict[Key, list[Address]] = {}  # the same, from import blocks
        self._inside: dict[Key, Level] = {}

    def step(self, key: Key = None) -> Step:
        return Step(self.kind, self.name, key)

    @cached_property
    def configured(self) -> dict[Key, None] | None:
        """The keys that the configuration gives it, in order. None when they depend on values."""
        if self.block is None or self.level.scope is None:
            return {}
        keys = self.level.evaluator.keys(self.block, self.level.scope)
        if keys is None:
            return None
        return dict.fromkeys(normalized(key) if isinstance(key, str) else key for key in keys)

    @property
    def repetition(self) -> str:
        """ "count", "for_each", or nothing."""
        if self.block is None or self.block.repetition is None:
            return ""
        return self.block.repetition.name

    @cached_property
    def keys(self) -> dict[Key, None]:
        """The instances known to exist, in order."""
        keys = dict.fromkeys([*(self.configured or ()), *self.stored])
        if self.block is None:  # its block is yet to be generated
            keys |= dict.fromkeys(self.imported)
        return keys

    def may_have(self, key: Key) -> bool:
        """Whether the configuration could give this key, for all we know."""
        if self.configured is not None:
            return False
        if not self.repetition:  # OpenTofu's `enabled`
            return key is None
        return isinstance(key, int if self.repetition == "count" else str)

    def inside(self, key: Key) -> "Level":
        if key not in self._inside:
            is_configured = key in (self.configured or ()) or self.may_have(key)
            scope = self._child_scope(key) if is_configured else None
            level = Level(self.level.evaluator, scope, self.stored.get(key, ()), self.imported.get(key, ()))
            level.unread |= is_configured and scope is None
            self._inside[key] = level
        return self._inside[key]

    @cached_property
    def inside_any(self) -> "Level":
        """What the configuration puts in an instance whose key we do not know."""
        scope = self._child_scope(None)
        level = Level(self.level.evaluator, scope)
        level.unread |= scope is None
        return level

    def _child_scope(self, key: Key) -> Scope | None:
        if self.level.scope is None:
            return None
        return self.level.evaluator.instance(self.level.scope, self.name, key)

    def may_hold_object(self, key: Key) -> bool:
        """Whether a resource instance may be at or beneath this key. None stands for every key."""
        pending = [(self, key)]
        for _ in range(_MAX_SEARCHED):
            if not pending:
                return False
            entry, wanted = pending.pop()
            keys = list(entry.keys) if wanted is None else [wanted]
            if entry.configured is None or (keys and entry.kind != "module"):
                return True
            for each in keys[:_MAX_SEARCHED]:
                level = entry.inside(each)
                if level.unread or any(inner.kind != "module" and inner.keys for inner in level.entries.values()):
                    return True
                pending += [(inner, None) for inner in level.entries.values()]
        return True


class Found(NamedTuple):
    address: Address
    entry: Entry

    @property
    def is_resource_instance(self) -> bool:
        return self.entry.kind != "module" and self.address[-1].key in self.entry.keys


class Level:
    """One instance of a module."""

    def __init__(
        self,
        evaluator: Evaluator,
        scope: Scope | None,
        stored: Sequence[Address] = (),
        imported: Sequence[Address] = (),
    ) -> None:
        """Nothing is read until it is asked for. Without a scope, it holds only what is stored."""
        self.evaluator = evaluator
        self.scope = scope
        self.unread = bool(scope and scope.folder.problems)  # so anything may be in it
        self._stored = stored
        self._imported = imported

    @cached_property
    def entries(self) -> dict[tuple[str, str], Entry]:
        entries: dict[tuple[str, str], Entry] = {}

        def entry_for(step: Step) -> Entry:
            if (step.kind, step.name) not in entries:
                entries[step.kind, step.name] = Entry(self, step.kind, step.name)
            return entries[step.kind, step.name]

        imported = list(self._imported)
        if self.scope:
            for block in addressable_blocks(self.scope.folder):
                entry_for(step_of(block)).block = block
            imported += filter(None, (endpoint(block, "to") for block in self.scope.folder.of("import")))
        for address in self._stored:
            first = address[0]
            entry_for(first).stored.setdefault(first.key, []).append(address[1:])
        for address in imported:
            first = address[0]
            held = entry_for(first).imported.setdefault(first.key, [])
            if len(address) > 1:
                held.append(address[1:])
        return entries

    def entry(self, step: Step) -> Entry | None:
        return self.entries.get((step.kind, step.name))

    def walk(self, prefix: Address = ()) -> Iterator[Found]:
        """Every address beneath, nearest first."""
        pending = [(prefix, self)]
        for start, level in pending:
            for entry in level.entries.values():
                for key in {None: None} | entry.keys:
                    address = (*start, entry.step(key))
                    yield Found(address, entry)
                    if entry.kind == "module" and key in entry.keys:
                        pending.append((address, entry.inside(key)))


def addressable_blocks(folder: Folder) -> Iterator[Block]:
    for block in folder.blocks:
        if block.type in _KINDS:
            yield block
        elif block.type == "check":
            yield from block.children("data")


def step_of(block: Block) -> Step:
    return Step(block.type, ".".join(block.labels))


class Presence(Enum):
    FOUND = auto()
    MAYBE = auto()  # the configuration cannot tell
    HOLLOW = auto()  # an instance of a module, with no resource instance in it
    EMPTY = auto()  # declared, with no instance
    MISSING = auto()


class Match(NamedTuple):
    presence: Presence
    depth: int  # the index of the last step that was looked up
    level: Level  # where that step stands
    entry: Entry | None  # its entry, if its name exists

    @property
    def names_nothing(self) -> bool:
        return self.presence in (Presence.EMPTY, Presence.MISSING)


def look_up(address: Address, root: Level, dialect: Dialect) -> Match:
    level = root
    presence = Presence.FOUND
    for depth, step in enumerate(address):
        entry = level.entry(step)
        if entry is None:
            return Match(Presence.MAYBE if level.unread else Presence.MISSING, depth, level, None)
        is_last = depth == len(address) - 1
        # 0.11 makes no difference between a resource's only instance and its instance 0.
        is_known = step.key in entry.keys or (dialect.legacy and step.key == 0 and None in entry.keys)
        if not is_known and not (is_last and step.key is None):
            if not entry.may_have(step.key) and not level.unread:
                return Match(Presence.MISSING, depth, level, entry)
            presence = Presence.MAYBE
        if is_last:
            if not level.unread and not entry.may_hold_object(step.key):
                presence = Presence.HOLLOW if entry.keys else Presence.EMPTY
            return Match(presence, depth, level, entry)
        level = entry.inside(step.key)
    raise ValueError("an address has at least one step")
