"""Differences, in the form of a plan: a symbol and an address, and under them the values that change."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tfwrap.base.text import counted, series
from tfwrap.rehearsal.differences import AddressChange, Difference, verb_of
from tfwrap.rehearsal.plans import (
    CREATE,
    DESTROY,
    NOTHING,
    REPLACE,
    REPLACE_CREATING_FIRST,
    UPDATE,
    without_instance_keys,
)
from tfwrap.report.outline import Code, Item, Line
from tfwrap.report.values import change_line

_SYMBOLS = {CREATE: "+", UPDATE: "~", REPLACE: "-/+", REPLACE_CREATING_FIRST: "+/-", DESTROY: "-"}
_REASONS = {
    "replace_by_triggers": "`replace_triggered_by` forces replacement",
    "replace_because_tainted": "it is tainted, which forces replacement",
}
_MOST_OBJECTS = 30  # for each root; the JSON has them all
_MOST_CHANGES = 12  # for each object


def listed(differences: Sequence[Difference], baseline: str, values: bool) -> list[Item]:
    """Return an item for each difference, destruction first. Like instances of one resource share theirs."""
    groups: dict[object, list[Difference]] = {}
    for each in sorted(differences, key=lambda difference: difference.gravity):
        details = tuple(_details(each._replace(moved_from=""), values))
        key = without_instance_keys(each.address), each.current_action, each.candidate_action, details
        groups.setdefault(key, []).append(each)
    shown = _with_few_instances_apart(list(groups.values()))
    items = [_item(group, baseline, values) for group in shown[:_MOST_OBJECTS]]
    left_out = [each for group in shown[_MOST_OBJECTS:] for each in group]
    return [*items, Item(_tally(left_out))] if left_out else items


def _with_few_instances_apart(groups: list[list[Difference]]) -> list[list[Difference]]:
    """Name every object if there is room, since it matters which instance is destroyed."""
    if sum(map(len, groups)) <= _MOST_OBJECTS // 3:
        return [[each] for group in groups for each in group]
    return groups


def _item(group: list[Difference], baseline: str, values: bool) -> Item:
    first, *others = group
    details = list(_details(first, values))
    if len(details) > _MOST_CHANGES + 1:
        details[_MOST_CHANGES:] = [f"{len(details) - _MOST_CHANGES:,} more values differ"]
    if others:
        details.insert(0, f"the same goes for {counted(len(others), 'more instance')}")
    return Item(_heading(first, baseline), inner=[Item(line) for line in details])


def _heading(difference: Difference, baseline: str) -> Line:
    address, old, new = difference.address, difference.current_action, difference.candidate_action
    if "fail" in (old, new):
        outcome = "fail with other messages" if old == new else "fail" if new == "fail" else "pass"
        return Line(Code(address), f" would {outcome}", "" if old == new else f", and with {baseline} they do not")
    if new in _SYMBOLS:
        subject = Line(Code(f"{_SYMBOLS[new]} {address}"))
    elif new == NOTHING:
        subject = Line(Code(address), " would not be created" if verb_of(old) == CREATE else " would not change")
    else:
        subject = Line(Code(address), f": the plan is {_intention(new)}")
    if old == NOTHING:
        return subject
    also = " also" if old == new else ""
    return Line(subject, f" ({baseline}{also} plans {_intention(old)})")


def _intention(action: str) -> str:
    """Return words such as "to replace it, creating first"."""
    verb, comma, manner = action.partition(", ")
    return f"to {'keep' if verb == NOTHING else verb} it{comma}{manner}".replace(", import", " and import it")


def _details(difference: Difference, values: bool) -> Iterator[str]:
    if difference.moved_from:
        yield move_line(AddressChange(difference.moved_from, difference.address))
    if difference.reason in _REASONS:
        yield _REASONS[difference.reason]
    yield from dict.fromkeys(change_line(change, values) for change in difference.changes)
    described = {change.path[0] for change in difference.changes}
    yield from (Line(Code(name), " changes") for name in difference.attributes if name not in described)
    if (difference.current_action, difference.candidate_action, difference.attributes) == (NOTHING, UPDATE, ()):
        yield "no value differs, so it may only mark one as sensitive"


def move_line(change: AddressChange) -> Line:
    return Line(Code(change.old), " moves to ", Code(change.new))


def _tally(differences: Sequence[Difference]) -> str:
    verbs = Counter(each.verb if each.verb in _SYMBOLS else "" for each in differences)
    parts = [f"{count:,} to {verb}" if verb else f"{count:,} in another way" for verb, count in verbs.items()]
    subject = counted(len(differences), "more object differs", "more objects differ")
    return f"{subject}: {series(parts)}; `--format json` has them all"
