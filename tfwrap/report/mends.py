"""The edits that go with a move, as the sections of a report and as JSON."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tfwrap.assessment.mends import Mend, MendKind, Standing
from tfwrap.base.world import World
from tfwrap.report.outline import Code, Item, Line, Section

_LONGEST_VALUE = 60
_TITLES = {MendKind.KEEP_DEFAULT: "Kept defaults, to review", MendKind.BY_HAND: "To do by hand"}
_WHY_UNPROVEN = {
    Standing.FORCED: "the plans do not agree",
    Standing.NO_REBUILD: "no plan from an empty state could be made",
    Standing.UNUSED: "no plan uses what it changes",
}


def mend_sections(mends: Iterable[Mend], world: World, title: str, values: bool) -> list[Section]:
    """Return the edits under `title`. Kept defaults stand apart, as an old default may be the less safe one."""
    items: dict[str, list[Item]] = {name: [] for name in (title, *_TITLES.values())}
    for mend in _distinct(mends):
        place = Line(" (", Code(f"{world.shown(mend.path)}:{mend.line}"), ")") if mend.path else ""
        doubt = f"; unproven, as {_WHY_UNPROVEN[mend.standing]}" if mend.standing in _WHY_UNPROVEN else ""
        items[_TITLES.get(mend.kind, title)].append(Item(Line(_description(mend, values), place, doubt)))
    return [Section(name, own) for name, own in items.items()]


def mend_fields(mends: Sequence[Mend], world: World) -> list[dict[str, object]]:
    return [
        {
            "kind": str(mend.kind),
            "subject": mend.subject or None,
            "name": mend.name or None,
            "new_name": mend.new_name or None,
            "value": _shown(mend.value, mend, values=True) or None,
            "new_default": _shown(mend.new_default, mend, values=True) or None,
            "text": str(_description(mend, values=False)),
            "file": world.shown(mend.path) if mend.path else None,
            "line": mend.line or None,
            "proven": mend.standing is Standing.PROVEN,
        }
        for mend in _distinct(mends)
    ]


def _distinct(mends: Iterable[Mend]) -> list[Mend]:
    """Return each edit once. One that several roots share is proven if the plans of any of them use it."""
    found: dict[Mend, Mend] = {}
    for mend in mends:
        edit = replace(mend, standing=Standing.GUESS)
        if edit not in found or mend.standing is Standing.PROVEN:
            found[edit] = mend
    return list(found.values())


def _description(mend: Mend, values: bool) -> str:
    subject, name, new_name = Code(mend.subject), Code(mend.name), Code(mend.new_name)
    match mend.kind:
        case MendKind.RENAME_INPUT:
            return Line(subject, ": the input ", name, " becomes ", new_name)
        case MendKind.RENAME_OUTPUT:
            return Line(subject, ": the output ", name, " becomes ", new_name)
        case MendKind.REMOVE_INPUT:
            return Line(subject, ": the input ", name, " is removed")
        case MendKind.KEEP_DEFAULT:
            old = Code(_shown(mend.value, mend, values))
            new = Code(_shown(mend.new_default, mend, values))
            instead = Line("the new default is ", new) if new else "it has no default now"
            return Line(subject, ": ", name, " stays ", old, ", and ", instead)
        case MendKind.TURN_OFF:
            return Line(subject, ": ", Code(f"{mend.name} = false"), " turns off what the new version adds")
        case MendKind.MOVE_OBJECT:
            return Line("a `moved` block takes ", name, " to ", new_name)
    return Line(subject, ": ", mend.text) if mend.subject else f"{mend.name}: {mend.text}"


def _shown(default: str, mend: Mend, values: bool) -> str:
    """Return a default on one line. It is in the module's own code, so only one that is marked sensitive is hidden."""
    text = " ".join(default.split())
    if mend.is_sensitive and text:
        return "(sensitive)"
    return text if len(text) <= _LONGEST_VALUE or values else text[:_LONGEST_VALUE] + "..."
