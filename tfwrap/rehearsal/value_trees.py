"""A planned value as one tree, with what is unknown and what is sensitive in place, and how two lists line up."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from tfwrap.rehearsal.plans import leaves

_MOST_PAIRS_WEIGHED = 2_500


class Missing(Enum):
    UNKNOWN = auto()
    ABSENT = auto()


class Marked(NamedTuple):
    """A value that is sensitive as a whole."""

    frozen: Hashable


class Alignment(NamedTuple):
    pairs: list[tuple[int | None, int | None]]  # of the elements that differ; None where one list lacks the element
    is_reordered: bool = False  # the elements that both lists have are in another order


def tree_of(value: Any, unknown: Any, marks: Sequence[Any]) -> Any:
    """Join a value with the shapes that say what in it is unknown, and what is sensitive."""
    tree = _replaced(value, unknown, lambda _: Missing.UNKNOWN)
    for shape in marks:
        tree = _replaced(tree, shape, lambda part: part if isinstance(part, Missing) else Marked(frozen(part)))
    return tree


def _replaced(value: Any, shape: Any, replace: Callable[[Any], Any]) -> Any:
    if shape is True:
        return replace(value)
    if isinstance(shape, dict) and isinstance(value, dict):
        members = {key: _replaced(value.get(key, Missing.ABSENT), inner, replace) for key, inner in shape.items()}
        return value | {key: member for key, member in members.items() if member is not Missing.ABSENT}
    if isinstance(shape, list) and isinstance(value, list):
        items = [_replaced(item, inner, replace) for item, inner in zip(value, shape, strict=False)]
        return items + value[len(items) :]
    return value


def frozen(tree: Any) -> Hashable:
    """Return what is equal for two trees that hold the same values, whatever their marks."""
    if isinstance(tree, Marked):
        return tree.frozen
    if isinstance(tree, dict):
        return frozenset((key, frozen(member)) for key, member in tree.items())
    if isinstance(tree, list):
        return "list", *map(frozen, tree)
    plain: Hashable = tree
    return plain


def aligned(old: list[Any], new: list[Any]) -> Alignment:
    """Pair the elements that differ, leaving out those that only shift. A plan does not say which lists are sets."""
    old_keys, new_keys = list(map(frozen, old)), list(map(frozen, new))
    places: dict[Hashable, deque[int]] = {}
    for index, key in enumerate(new_keys):
        places.setdefault(key, deque()).append(index)
    kept = {index: places[key].popleft() for index, key in enumerate(old_keys) if places.get(key)}
    gone = [index for index in range(len(old)) if index not in kept]
    come = sorted(index for left in places.values() for index in left)
    if len(old) == len(new):
        changed = [index for index in range(len(old)) if old_keys[index] != new_keys[index]]
        if len(changed) == len(gone) <= 1:
            return Alignment([(index, index) for index in changed])
    is_reordered = list(kept.values()) != sorted(kept.values())
    pairs = _most_alike(old, new, gone, come)
    paired_old, paired_new = set(pairs), set(pairs.values())
    removed = [(index, None) for index in gone if index not in paired_old]
    added = [(None, index) for index in come if index not in paired_new]
    return Alignment([*sorted(pairs.items()), *removed, *added], is_reordered)


def _most_alike(old: list[Any], new: list[Any], gone: list[int], come: list[int]) -> dict[int, int]:
    """Pair each element that is gone with the new one that shares most with it. As many of each pair off in order."""
    pairs: dict[int, int] = {}
    if 1 < len(gone) * len(come) <= _MOST_PAIRS_WEIGHED:
        before = {index: _parts(old[index]) for index in gone}
        after = {index: _parts(new[index]) for index in come}
        ranked = sorted((-len(before[i] & after[j]), abs(i - j), i, j) for i in gone for j in come)
        for shared, _, i, j in ranked:
            if shared and i not in pairs and j not in pairs.values():
                pairs[i] = j
    if len(gone) == len(come):
        taken = set(pairs.values())
        pairs |= zip([i for i in gone if i not in pairs], [j for j in come if j not in taken], strict=True)
    return pairs


def _parts(element: Any) -> set[Hashable]:
    return {(path, frozen(leaf)) for path, leaf in leaves(element)}
