"""One changed value, as a report shows it. Without `values`, only true, false and null show, and no map's key."""

import json
import os

from tfwrap.rehearsal.differences import Aspect, MapKey, Value, ValueChange, ValueKind, ValuePath
from tfwrap.report.outline import Code, Line

_HIDDEN = "(hidden)"
_STAND_INS = {
    ValueKind.SENSITIVE: "(sensitive)",
    ValueKind.UNKNOWN: "(known after apply)",
    ValueKind.ABSENT: "(absent)",
}
_ASPECTS = {
    Aspect.ORDER: "changes its order",
    Aspect.LAYOUT: "changes only the layout of its JSON",
    Aspect.SENSITIVITY: "changes what is marked as sensitive",
}
_LONGEST_VALUE = 80
_CONTEXT = 20  # the characters that are kept before the first one that differs


def path_text(path: ValuePath, values: bool) -> str:
    return "".join(_step_text(step, values) for step in path).removeprefix(".")


def _step_text(step: str | int | MapKey, values: bool) -> str:
    if not isinstance(step, MapKey):
        return f"[{step}]" if isinstance(step, int) else f".{step}"
    if step.text is None:
        return "[(sensitive)]"
    return f"[{json.dumps(step.text, ensure_ascii=False)}]" if values else f"[{_HIDDEN}]"


def value_text(value: Value, values: bool) -> str:
    if value.kind is ValueKind.PRIVATE and not values:
        return _HIDDEN
    return _STAND_INS.get(value.kind, value.text)


def change_line(change: ValueChange, values: bool) -> Line:
    """Return a line such as `block_public_acls: false -> true`."""
    path = path_text(change.path, values)
    old, new = _shortened(value_text(change.old, values), value_text(change.new, values))
    forces = ", which forces replacement" if change.forces_replacement else ""
    if change.aspect in _ASPECTS:
        return Line(Code(path), f" {_ASPECTS[change.aspect]}{forces}")
    if change.aspect is Aspect.NOTHING or old == new == _HIDDEN:
        return Line(Code(path), " forces replacement" if forces else " changes")
    if ValueKind.ABSENT in (change.old.kind, change.new.kind):
        verb, value = ("added", new) if change.old.kind is ValueKind.ABSENT else ("removed", old)
        shown = () if value == _HIDDEN else (": ", Code(value))
        return Line(Code(path), f" is {verb}", *shown, forces)
    return Line(Code(f"{path}: {old} -> {new}"), forces)


def _shortened(old: str, new: str) -> tuple[str, str]:
    """Cut two long values down to the part where they start to differ."""
    if max(len(old), len(new)) <= _LONGEST_VALUE:
        return old, new
    start = max(len(os.path.commonprefix([old, new])) - _CONTEXT, 0)
    return _part(old, start), _part(new, start)


def _part(text: str, start: int) -> str:
    end = start + _LONGEST_VALUE
    return ("..." if start else "") + text[start:end] + ("..." if text[end:] else "")
