"""What speaks against a move, as the items of a report and as JSON. Each rule is named once, with its places."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tfwrap.assessment.reasons import Concern, Reason, ReasonKind
from tfwrap.base.text import series
from tfwrap.report.outline import Item

Fields = dict[str, object]
_VERBS = {ReasonKind.BREAKS: "breaks on", ReasonKind.MAY_BREAK: "may break on"}


def few(names: Sequence[str]) -> str:
    """Join up to three names. Of more, name two and count the rest."""
    return series(list(names) if len(names) < 4 else [*names[:2], f"{len(names) - 2} more"])


def is_of_a_rule(reason: Reason) -> bool:
    return reason.kind in _VERBS and reason.concern is not None


def reason_items(reasons: Sequence[Reason], *, offers_fix: bool = False) -> list[Item]:
    """Return an item for each reason. Its text follows a version, as in "1.10.0: breaks on ..."."""
    items = []
    for kind, verb in _VERBS.items():
        for concern in by_rule(each.concern for each in reasons if each.kind is kind and each.concern):
            fix = "; `--fix` tries its fix" if concern.has_fix and offers_fix else ""
            items.append(concern_item(concern, f"{verb} {concern}{fix}"))
    return items + [Item(text) for text in dict.fromkeys(each.text for each in reasons if not is_of_a_rule(each))]


def by_rule(concerns: Iterable[Concern]) -> list[Concern]:
    """Return one concern for each rule, with its first few places."""
    alike: dict[tuple[str, str], list[Concern]] = {}
    for concern in concerns:
        alike.setdefault((concern.rule, concern.message), []).append(concern)
    merged = []
    for own in alike.values():
        places = list(dict.fromkeys(each.place for each in own if each.place))
        merged.append(replace(own[0], file=few(places), line=0))
    return merged


def concern_item(concern: Concern, text: str) -> Item:
    return Item(text, concern.upstream, [Item(concern.workaround)] if concern.workaround else [])


def reason_fields(reason: Reason) -> Fields:
    return {"kind": str(reason.kind), "text": reason.text} | (concern_fields(reason.concern) if reason.concern else {})


def concern_fields(concern: Concern) -> Fields:
    return {
        "rule": concern.rule,
        "severity": str(concern.severity),
        "message": concern.message,
        "place": concern.place,
        "file": concern.file or None,
        "line": concern.line or None,
        "detail": next(iter(concern.details), None),
        "workaround": concern.workaround,
        "upstream": concern.upstream,
        "has_fix": concern.has_fix,
    }
