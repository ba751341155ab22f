"""The edits that go with a move, as the sections of a report and as JSON."""

from collections.abc import Iterable, Sequence

from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.base.world import World
from tfwrap.report.outline import Code, Item, Line, Section

_LONGEST_VALUE = 60


def mend_sections(mends: Iterable[Mend], world: World, title: str, values: bool) -> list[Section]:
    """`title` is that of the edits. Kept defaults stand apart, as an old default may be the less safe one."""
    lists: dict[str, dict[str, Item]] = {title: {}, "Kept defaults, to review": {}, "To do by hand": {}}
    edits, defaults, by_hand = lists.values()
    for mend in mends:
        place = Line(" (", Code(f"{world.shown(mend.path)}:{mend.line}"), ")") if mend.path else ""
        proof = "" if mend.is_exercised else "; unproven, as no plan uses what it changes"
        text = Line(_description(mend, values), place, proof)
        {MendKind.KEEP_DEFAULT: defaults, MendKind.BY_HAND: by_hand}.get(mend.kind, edits)[text] = Item(text)
    return [Section(name, list(items.values())) for name, items in lists.items()]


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
            old, new = (Code(_shown(text, mend, values)) for text in (mend.value, mend.new_default))
            return Line(
                subject,
                ": ",
                name,
                " stays ",
                old,
                *([", and the new default is ", new] if new else [", and has no default now"]),
            )
        case MendKind.TURN_OFF:
            return Line(subject, ": ", Code(f"{mend.name} = false"), " turns off what the new version adds")
        case MendKind.MOVE_OBJECT:
            return Line("a `moved` block takes ", name, " to ", new_name)
    return Line(subject, ": ", mend.text) if mend.subject else f"{mend.name}: {mend.text}"


def _shown(text: str, mend: Mend, values: bool) -> str:
    """A default is in the module's own code, and in the edit. Only one that is marked as sensitive is hidden."""
    text = " ".join(text.split())
    if mend.is_sensitive and text:
        return "(sensitive)"
    return text if len(text) <= _LONGEST_VALUE or values else text[:_LONGEST_VALUE] + "..."


def mend_fields(mends: Sequence[Mend], world: World) -> list[dict[str, object]]:
    return [
        {
            "kind": str(mend.kind),
            "subject": mend.subject or None,
            "name": mend.name,
            "new_name": mend.new_name or None,
            "value": _shown(mend.value, mend, values=True) or None,
            "new_default": _shown(mend.new_default, mend, values=True) or None,
            "text": str(_description(mend, values=False)),
            "file": world.shown(mend.path) if mend.path else None,
            "line": mend.line or None,
            "proven": mend.is_exercised and mend.kind is not MendKind.BY_HAND,
        }
        for mend in dict.fromkeys(mends)
    ]
