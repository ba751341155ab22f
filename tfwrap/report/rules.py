"""A rule, as `rules`, `explain` and the reference describe it."""

from collections.abc import Iterator, Mapping, Sequence

from tfwrap.base.text import printable
from tfwrap.base.tools import TOOLS
from tfwrap.rules.rule import Harm, Rule, RuleKind, Severity

_EVIDENCE = {"run": "run on a binary", "read": "read from source", "": ""}


def ranges(rule: Rule) -> str:
    releases = _listed({tool.title: rule.affected.get(tool.name, ()) for tool in TOOLS})
    dependencies = _listed({**rule.providers, **rule.modules})
    return ", under ".join(filter(None, (dependencies, releases)))


def _listed(ranges_by_name: Mapping[str, Sequence[str]]) -> str:
    return "; ".join(f"{name} {' or '.join(each)}" for name, each in ranges_by_name.items() if each)


def facts(rule: Rule) -> Iterator[tuple[str, str]]:
    lines = [
        ("available in" if rule.kind == RuleKind.GATE else "affects", ranges(rule)),
        ("severity", _severity(rule)),
        ("commands", ", ".join(rule.commands)),
        ("only a warning on", ", ".join(rule.warns)),
        ("what happens", rule.explanation),
        ("workaround", rule.workaround),
        ("fix", rule.fix.get("title", "")),
        ("range", ": ".join(filter(None, (_EVIDENCE[rule.evidence], rule.basis)))),
    ]
    lines += [("upstream", link) for link in rule.upstream]
    for label, text in lines:
        if text:
            yield label, " ".join(text.split())


def _severity(rule: Rule) -> str:
    if rule.severity == Severity.NOTE:
        return rule.severity
    harm = "the command fails" if rule.harm == Harm.FAILS else "silent harm"
    if rule.flaky:
        harm += " on some runs"
    return f"{rule.severity}; {harm}"


def describe_rule(rule: Rule, *more: tuple[str, str]) -> str:
    lines = [f"{rule.id}: {rule.title}", *(f"  {label}: {text}" for label, text in (*more, *facts(rule)))]
    return "".join(f"{printable(line)}\n" for line in lines)


def rule_fields(rule: Rule) -> dict[str, object]:
    return {name: value for name, value in rule._asdict().items() if name not in ("trigger", "fixture")}
