"""Rewriting a constraint or a pin value so that it allows another release, and keeps its form."""

import re

from tfwrap.base.versions import Term, Version, parse_constraint
from tfwrap.facts.version_spec import VersionSpec, parse_spec

_NUMBER = re.compile(r"\d+(?:\.\d+)*(?:-[\w.-]+)?")
_PREFIX = re.compile(r"(?:prefix:)?v?(\d+(?:\.\d+)?)(?:\.[x*])?", re.I)


def moved_constraint(text: str, target: Version) -> str | None:
    """Change only the terms that refuse the release. None if one was written to refuse it, as `!=` is."""
    constraint = parse_constraint(text)
    if constraint is None:
        return None
    parts = []
    for part, term in zip(text.split(","), constraint.terms, strict=True):
        if term.allows(target):
            parts.append(part)
            continue
        numbers = _moved_numbers(term, target)
        if numbers is None:
            return None
        parts.append(_NUMBER.sub(_dotted(numbers), part, count=1))
    moved = ",".join(parts)
    result = parse_constraint(moved)
    return moved if result and result.allows(target) else None


def _moved_numbers(term: Term, target: Version) -> tuple[int, ...] | None:
    if term.operator in ("=", "<="):
        return target.core
    if term.operator not in ("~>", ">=", "<"):
        return None
    written = term.numbers[: term.written]
    if term.operator == "<":
        return _next_bound(written, target)
    # A patch number of 0 stands for the whole line.
    patch = target.patch if any(written[2:]) else 0
    return (*target.line, patch)[: len(written)]


def _next_bound(written: tuple[int, ...], target: Version) -> tuple[int, ...]:
    """The next major, minor or patch release after the target: whichever kind the old bound was."""
    kept = list(written[:3])
    while len(kept) > 1 and kept[-1] == 0:
        kept.pop()
    *leading, last = target.core[: len(kept)]
    zeros = [0] * (len(written) - len(kept))
    return (*leading, last + 1, *zeros)


def _dotted(numbers: tuple[int, ...]) -> str:
    return ".".join(map(str, numbers))


def moved_pin_value(spec: VersionSpec, target: Version) -> str | None:
    """Rewrite a pin's value for the release. None if it has no form to keep, as a regular expression has not."""
    if spec.exact:
        old = str(spec.exact)
        moved = spec.text.replace(old, str(target)) if old in spec.text else str(target)
        result = parse_spec(moved)
        return moved if result and result.exact == target else str(target)
    prefix = _PREFIX.fullmatch(spec.text.strip())
    if prefix:
        numbers = prefix.group(1)
        return spec.text.replace(numbers, _dotted(target.core[: numbers.count(".") + 1]), 1)
    return moved_constraint(spec.text, target)
