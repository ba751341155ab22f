"""What a pattern matches."""

from typing import NamedTuple

from tfwrap.addresses.patterns import ANY_DEPTH, EVERY_KEY, Glob, Pattern, StepPattern
from tfwrap.base.errors import TfwrapError
from tfwrap.objects.address import Address, Key, spell, with_key
from tfwrap.objects.instances import Entry, Level

MAX_MODULE_INSTANCES = 100_000


class TooMany(TfwrapError):
    def __init__(self) -> None:
        super().__init__(f"this project has more than {MAX_MODULE_INSTANCES:,} module instances to search")


class Expansion(NamedTuple):
    addresses: list[Address]  # with a whole resource or call where the pattern asks for every key
    instances: list[Address]  # the same, with each instance that is known in its place
    unknowns: list[str]  # why there may be more


def expand(pattern: Pattern, root: Level) -> Expansion:
    """Return the addresses that a pattern matches. Raises TooMany."""
    search = _Search(pattern)
    search.visit(root, (), {0})
    return search.found


def keys_unknown(address: Address, entry: Entry) -> str:
    argument = entry.repetition or "enabled"
    return f"the keys of {spell(address)} are not known, as its {argument} depends on values that only a plan has"


def module_unread(address: Address) -> str:
    if not address:
        return "the root module has a file that tfwrap cannot read"
    return f"{spell(address)} is not installed, or has a file that tfwrap cannot read"


class _Search:
    """Walks the tree once. `positions` are the steps of the pattern that a level's entries may match."""

    def __init__(self, pattern: Pattern) -> None:
        self._pattern = pattern
        self._visits = 0
        self.found = Expansion([], [], [])

    def visit(self, level: Level, prefix: Address, positions: set[int]) -> None:
        self._visits += 1
        if self._visits > MAX_MODULE_INSTANCES:
            raise TooMany
        if level.unread:
            self.found.unknowns.append(module_unread(prefix))
        positions = self._with_skips(positions)
        last = len(self._pattern) - 1
        for entry in level.entries.values():
            matching = {at for at in positions if self._pattern[at].matches_name(entry.kind, entry.name)}
            taken: set[Key] = set()
            if last in matching:
                taken = self._take(entry, prefix, self._pattern[last])
                if self._pattern[last].key == EVERY_KEY:
                    continue
            if matching - {last}:
                self._descend(entry, prefix, matching - {last}, taken)

    def _with_skips(self, positions: set[int]) -> set[int]:
        """Add the positions after each `**`, which may stand for no module at all."""
        reached = set(positions)
        for at, step in enumerate(self._pattern):
            if at in reached and step is ANY_DEPTH:
                reached.add(at + 1)
        return reached

    def _take(self, entry: Entry, prefix: Address, step: StepPattern) -> set[Key]:
        whole = (*prefix, entry.step())
        keys = [key for key in entry.keys if step.matches_key(key)]
        instances = [with_key(whole, key) for key in keys]
        if step.key == EVERY_KEY:
            if entry.may_hold_object(None):
                self.found.addresses.append(whole)
                self.found.instances.extend(instances)
            return set(keys)
        instances = [address for address in instances if entry.may_hold_object(address[-1].key)]
        self.found.addresses.extend(instances)
        self.found.instances.extend(instances)
        if _may_match_more(entry, step):
            self.found.unknowns.append(keys_unknown(whole, entry))
        return set(keys)

    def _descend(self, entry: Entry, prefix: Address, positions: set[int], taken: set[Key]) -> None:
        for key in entry.keys:
            onward = {self._next(at) for at in positions if self._pattern[at].matches_key(key)}
            if onward and key not in taken:
                self.visit(entry.inside(key), (*prefix, entry.step(key)), onward)
        onward = {self._next(at) for at in positions if _may_match_more(entry, self._pattern[at])}
        if onward:
            # The keys matter only if something inside would match.
            whole = (*prefix, entry.step())
            outer, self.found = self.found, Expansion([], [], [])
            self.visit(entry.inside_any, whole, onward)
            inner, self.found = self.found, outer
            if inner.addresses or inner.unknowns:
                self.found.unknowns.append(keys_unknown(whole, entry))

    def _next(self, at: int) -> int:
        return at if self._pattern[at] is ANY_DEPTH else at + 1


def _may_match_more(entry: Entry, step: StepPattern) -> bool:
    if isinstance(step.key, Glob):
        return entry.configured is None
    return step.key not in entry.keys and entry.may_have(step.key)


def compacted(addresses: list[Address], root: Level) -> list[Address]:
    """The same objects in fewer addresses: a resource for all its instances, a module for all that it holds."""
    chosen = set(addresses)
    beneath = {address[:depth] for address in addresses for depth in range(1, len(address))}
    touched = {with_key(address, None) for address in (*chosen, *beneath)}

    def of_level(level: Level, prefix: Address) -> tuple[list[Address], bool]:
        found = []
        is_complete = not level.unread
        for entry in level.entries.values():
            whole = (*prefix, entry.step())
            own = of_entry(entry, whole) if whole in touched else []
            found += own
            is_complete &= own == [whole]
        return found, is_complete

    def of_entry(entry: Entry, whole: Address) -> list[Address]:
        if whole in chosen:
            return [whole]
        found = []
        covered = 0
        for key in entry.keys:
            instance = with_key(whole, key)
            inner, is_complete = [instance], instance in chosen
            if not is_complete and instance in beneath:
                inner, is_complete = of_level(entry.inside(key), instance)
            elif not is_complete:
                continue
            covered += is_complete
            # With no key, the module's address would also select its other instances.
            found += [instance] if is_complete and key is not None else inner
        if covered == len(entry.keys) and entry.configured is not None:
            return [whole]
        return found

    return of_level(root, ())[0]
